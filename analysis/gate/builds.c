#include "analysis/gate/builds.h"

#include "analysis/names/demangle.h"
#include "analysis/names/stable_name.h"

void builds_free(Builds *builds) {
  for (Side side = 0; side < SIDE_COUNT; side++) {
    Build *build = &builds->of[side];
    array_free(&build->modules);
    array_free(&build->functions);
    array_free(&build->loops);
    array_free(&build->calls);
    for (size_t i = 0; i < REMARK_TABLE_COUNT; i++)
      table_free(&build->tables[i]);
  }
  identities_free(&builds->identities);
  paths_free(&builds->modules);
  paths_free(&builds->files);
  interner_free(&builds->texts);
  arena_free(&builds->arena);
}

bool builds_add_module(Builds *builds, Side side, Identity identity, size_t *module, Error *error) {
  const char *path = arena_printf(&builds->arena, error, "%.*s%s%.*s", (int)identity.project.size,
                                  identity.project.data, identity.project.size ? "/" : "",
                                  (int)identity.module.size, identity.module.data);
  Build *build = &builds->of[side];
  return path && paths_add(&builds->modules, side, text_of(path), module, error) &&
         (*module < build->modules.count ||
          ARRAY_PUSH(&build->modules, ((Module){.name = text_of(path)}), error));
}

bool builds_add_function(Builds *builds, Side side, size_t module, Identity identity,
                         uint64_t content, size_t *number, Error *error) {
  Build *build = &builds->of[side];
  Text input = build->modules.items[module].name;
  bool adds_folder = !text_contains(identity.file, TEXT("/")) && text_contains(input, TEXT("/"));
  Function function = {
      {identity.function, identity.file, 0, identity.file, adds_folder ? input : TEXT("")},
      .module = module};
  return identities_add(&builds->identities, side, identity, content, number, error) &&
         (*number < build->functions.count || ARRAY_PUSH(&build->functions, function, error));
}

bool builds_add_loop(Builds *builds, Side side, SourceLoop loop, Error *error) {
  Function *function = &builds->of[side].functions.items[loop.function];
  function->loop_count++;
  function->vectorized += loop.vectorized;
  function->scalar += loop.scalar;
  function->has_unlocated_loops |= loop.location.file.size == 0;
  if (loop.own_file.size == 0) {
    loop.own_file = loop.location.file;
    loop.own_line = loop.location.line;
  }
  return paths_add(&builds->files, side, loop.location.file, &loop.file, error) &&
         ARRAY_PUSH(&builds->of[side].loops, loop, error);
}

static int compare_loops(const void *left, const void *right) {
  const SourceLoop *a = left;
  const SourceLoop *b = right;
  int order = a->function != b->function
                  ? (a->function < b->function ? -1 : 1)
                  : text_compare(text_basename(a->location.file), text_basename(b->location.file));
  uint64_t first[] = {a->location.line, a->column, a->vectorized, a->shape, a->context};
  uint64_t second[] = {b->location.line, b->column, b->vectorized, b->shape, b->context};
  for (size_t i = 0; order == 0 && i < COUNT_OF(first); i++)
    order = (first[i] > second[i]) - (first[i] < second[i]);
  return order;
}

static void order_loops(Build *build) {
  ARRAY_SORT(&build->loops, compare_loops);
  for (size_t i = build->loops.count; i-- > 0;)
    build->functions.items[build->loops.items[i].function].first_loop = i;
}

// These are the keys of the rounds that pair what identities_pair leaves. A comparison shows such
// functions as removed and added, but a gate must not let a loss hide behind a new name.

static bool moved_key(const void *context, Side side, size_t item, Buffer *key) {
  stable_symbol_append(key, builds_function(context, side, item)->location.symbol);
  return !builds_function(context, side, item)->is_copy;
}

static bool module_key(const void *context, Side side, size_t item, Buffer *key) {
  const Builds *builds = context;
  const Function *function = builds_function(builds, side, item);
  key_append_number(key, pairs_shared_number(&builds->modules.pairs, side, function->module));
  buffer_append(key, text_basename(function->location.file));
  return function->evidence & HAS_INSTRUCTIONS;
}

static bool same_code_key(const void *context, Side side, size_t item, Buffer *key) {
  const Function *function = builds_function(context, side, item);
  int64_t figures[] = {function->instructions, function->frame, function->vectorized,
                       function->scalar};
  buffer_append(key, KEY_OF(figures));
  return module_key(context, side, item, key);
}

static bool with_loops_key(const void *context, Side side, size_t item, Buffer *key) {
  return builds_function(context, side, item)->loop_count > 0 &&
         module_key(context, side, item, key);
}

// Two instances of one template are different functions, however alike they are.
static bool may_be_renamed(const void *context, size_t base, size_t head) {
  SCOPED(buffer_free) Buffer before = {0};
  SCOPED(buffer_free) Buffer after = {0};
  generic_name_append(&before, builds_function(context, SIDE_BASE, base)->location.symbol);
  generic_name_append(&after, builds_function(context, SIDE_HEAD, head)->location.symbol);
  return !text_equal(buffer_text(&before), buffer_text(&after));
}

static bool have_alike_names(const Function *base, const Function *head) {
  enum { SHORTEST_NAME = 4 };
  SCOPED(buffer_free) Buffer before = {0};
  SCOPED(buffer_free) Buffer after = {0};
  last_name_append(&before, base->location.symbol);
  last_name_append(&after, head->location.symbol);
  return smaller(before.size, after.size) >= SHORTEST_NAME &&
         (text_contains(buffer_text(&before), buffer_text(&after)) ||
          text_contains(buffer_text(&after), buffer_text(&before)));
}

static bool have_same_loop_lines(const Builds *builds, const Function *base, const Function *head) {
  if (base->loop_count == 0 || base->loop_count != head->loop_count ||
      base->location.line != head->location.line)
    return false;
  for (size_t i = 0; i < base->loop_count; i++) {
    const SourceLoop *before = builds_loop(builds, SIDE_BASE, base->first_loop + i);
    if (before->location.line == 0 ||
        before->location.line !=
            builds_loop(builds, SIDE_HEAD, head->first_loop + i)->location.line)
      return false;
  }
  return true;
}

static bool pair_renamed(Builds *builds, Error *error) {
  Pairs *pairs = &builds->identities.pairs;
  if (!pairs_round(pairs, (Round){PAIR_IF_UNIQUE, moved_key, NULL, builds}, error) ||
      !pairs_round(pairs, (Round){PAIR_IF_ONE_LEFT, same_code_key, may_be_renamed, builds}, error))
    return false;
  Build *head = &builds->of[SIDE_HEAD];
  for (size_t i = 0; i < head->functions.count; i++)
    head->functions.items[i].is_doubtful = pairs->partner[SIDE_HEAD][i] == NO_PARTNER;
  if (!pairs_round(pairs, (Round){PAIR_IF_ONE_LEFT, with_loops_key, may_be_renamed, builds},
                   error) ||
      !pairs_round(pairs, (Round){PAIR_IF_ONE_LEFT, module_key, may_be_renamed, builds}, error))
    return false;
  for (Function *each = head->functions.items; each < head->functions.items + head->functions.count;
       each++) {
    const Function *base = each->is_doubtful ? builds_partner(builds, SIDE_HEAD, each) : NULL;
    if (base && (have_alike_names(base, each) || have_same_loop_lines(builds, base, each)))
      each->is_doubtful = false;
  }
  return true;
}

static bool family_of(const Builds *builds, Side side, size_t number, Buffer *key) {
  const Function *function = builds_function(builds, side, number);
  key->size = 0;
  if (!symbol_is_numbered(function->location.symbol))
    return false;
  key_append_number(key, pairs_shared_number(&builds->modules.pairs, side, function->module));
  stable_family_append(key, function->location.symbol);
  return true;
}

// Where a function has gained or lost a lambda or a parallel region, the others' numbers say
// little.
static bool doubt_renumbered(Builds *builds, Error *error) {
  SCOPED(interner_free) Interner changed = {0};
  SCOPED(buffer_free) Buffer key = {0};
  size_t number = 0;
  for (Side side = 0; side < SIDE_COUNT; side++)
    for (size_t i = 0; i < builds->of[side].functions.count; i++)
      if (builds->identities.pairs.partner[side][i] == NO_PARTNER &&
          family_of(builds, side, i, &key) &&
          !interner_add(&changed, buffer_text(&key), &number, error))
        return false;
  for (size_t i = 0; changed.keys.count && i < builds->of[SIDE_HEAD].functions.count; i++)
    builds->of[SIDE_HEAD].functions.items[i].is_doubtful |=
        family_of(builds, SIDE_HEAD, i, &key) &&
        interner_find(&changed, buffer_text(&key), &number);
  return buffer_check(&key, error);
}

bool builds_pair(Builds *builds, Error *error) {
  order_loops(&builds->of[SIDE_BASE]);
  order_loops(&builds->of[SIDE_HEAD]);
  return identities_pair(&builds->identities, error) &&
         paths_pair(&builds->modules, &builds->arena, error) &&
         paths_pair(&builds->files, &builds->arena, error) && pair_renamed(builds, error) &&
         doubt_renumbered(builds, error);
}

const Function *builds_partner(const Builds *builds, Side side, const Function *function) {
  size_t partner =
      builds->identities.pairs.partner[side][function - builds->of[side].functions.items];
  return partner == NO_PARTNER ? NULL : builds_function(builds, !side, partner);
}
