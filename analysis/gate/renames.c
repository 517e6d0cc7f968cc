// Pairs the functions that identities_pair leaves. A comparison shows those as removed and added,
// but a gate must not let a loss hide behind a new name.
#include "analysis/gate/builds.h"
#include "analysis/names/demangle.h"
#include "analysis/names/stable_name.h"

enum { SHORTEST_NAME = 4, MOST_COMPARISONS = 1000 * 1000 };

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

static bool line_key(const void *context, Side side, size_t item, Buffer *key) {
  uint64_t line = builds_function(context, side, item)->location.line;
  key_append_number(key, line);
  return line > 0 && module_key(context, side, item, key);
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

// A function with no partner, under the last part of its name.
typedef struct {
  size_t number;
  size_t module; // A number that both sides share.
  Text name;
  size_t alike_count;
  size_t alike; // The last on the other side whose name is like its own.
} Single;

typedef ARRAY(Single) Singles;

static bool list_singles(Builds *builds, Side side, Singles *singles, Error *error) {
  SCOPED(buffer_free) Buffer name = {0};
  for (size_t i = 0; i < builds->of[side].functions.count; i++) {
    const Function *function = builds_function(builds, side, i);
    if (builds_partner(builds, side, function) || !(function->evidence & HAS_INSTRUCTIONS))
      continue;
    name.size = 0;
    last_name_append(&name, function->location.symbol);
    Single single = {i, pairs_shared_number(&builds->modules.pairs, side, function->module),
                     .name = buffer_text(&name)};
    if (name.size >= SHORTEST_NAME &&
        !(arena_keep(&builds->arena, &single.name, error) && ARRAY_PUSH(singles, single, error)))
      return false;
  }
  return buffer_check(&name, error);
}

// One name holds the other, as "scale_all" does "scale", and that is true of no third function.
static bool pair_alike_names(Builds *builds, Error *error) {
  SCOPED(array_free) Singles before = {0};
  SCOPED(array_free) Singles after = {0};
  if (!list_singles(builds, SIDE_BASE, &before, error) ||
      !list_singles(builds, SIDE_HEAD, &after, error))
    return false;
  for (size_t b = 0; b < before.count && before.count * after.count <= MOST_COMPARISONS; b++)
    for (size_t h = 0; h < after.count; h++) {
      Single *base = &before.items[b];
      Single *head = &after.items[h];
      if (base->module == head->module &&
          (text_contains(base->name, head->name) || text_contains(head->name, base->name))) {
        base->alike_count++;
        head->alike_count++;
        head->alike = b;
      }
    }
  for (const Single *head = after.items; head < after.items + after.count; head++)
    if (head->alike_count == 1 && before.items[head->alike].alike_count == 1 &&
        may_be_renamed(builds, before.items[head->alike].number, head->number))
      pairs_join(&builds->identities.pairs, before.items[head->alike].number, head->number);
  return true;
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
      !pairs_round(pairs, (Round){PAIR_IF_ONE_LEFT, same_code_key, may_be_renamed, builds},
                   error) ||
      !pair_alike_names(builds, error))
    return false;
  Build *head = &builds->of[SIDE_HEAD];
  for (size_t i = 0; i < head->functions.count; i++)
    head->functions.items[i].is_doubtful = pairs->partner[SIDE_HEAD][i] == NO_PARTNER;
  if (!pairs_round(pairs, (Round){PAIR_IF_ONE_LEFT, line_key, may_be_renamed, builds}, error) ||
      !pairs_round(pairs, (Round){PAIR_IF_ONE_LEFT, with_loops_key, may_be_renamed, builds},
                   error) ||
      !pairs_round(pairs, (Round){PAIR_IF_ONE_LEFT, module_key, may_be_renamed, builds}, error))
    return false;
  for (Function *each = head->functions.items; each < head->functions.items + head->functions.count;
       each++) {
    const Function *base = each->is_doubtful ? builds_partner(builds, SIDE_HEAD, each) : NULL;
    if (base && have_same_loop_lines(builds, base, each))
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

bool builds_pair_renamed(Builds *builds, Error *error) {
  return pair_renamed(builds, error) && doubt_renumbered(builds, error);
}
