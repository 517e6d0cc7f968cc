#include "analysis/gate/builds.h"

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
  array_free(&builds->anchors);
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

bool builds_pair(Builds *builds, Error *error) {
  order_loops(&builds->of[SIDE_BASE]);
  order_loops(&builds->of[SIDE_HEAD]);
  return identities_pair(&builds->identities, error) &&
         paths_pair(&builds->modules, &builds->arena, error) &&
         paths_pair(&builds->files, &builds->arena, error) && builds_pair_renamed(builds, error);
}

const Function *builds_partner(const Builds *builds, Side side, const Function *function) {
  size_t partner =
      builds->identities.pairs.partner[side][function - builds->of[side].functions.items];
  return partner == NO_PARTNER ? NULL : builds_function(builds, !side, partner);
}
