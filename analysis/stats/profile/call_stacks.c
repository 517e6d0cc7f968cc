// What each call path of a program loaded, stored and computed.
#include "analysis/stats/profile/paths.h"

enum {
  STACK,
  FUNCTION,
  SOURCE_FILE,
  LINE,
  DEPTH,
  COSTS,
  INCLUSIVE_OPS = COSTS + COST_COUNT,
  INCLUSIVE_BYTES,
  INCLUSIVE_FLOPS,
  INCLUSIVE_PERCENT,
  WIDTH
};

#define COLUMNS(INCLUSIVE_MERGE)                                                                   \
  {COLUMN("stack", PROSE, KEY,                                                                     \
          "The functions on the path, the outermost first, between semicolons"),                   \
   COLUMN_AS(IDENTITY, FUNCTION, "function", SYMBOL, KEY, "The last of them"),                     \
   COLUMN_AS(IDENTITY, FILE, "file", TEXT, KEY, "Its source file, by the debug info"),             \
   COLUMN_AS(EXPLANATION, LINE, "line", INTEGER, SAME, "The line of its definition"),              \
   COLUMN("depth", INTEGER, MAX, "The number of functions on the path"),                           \
   COST_COLUMNS,                                                                                   \
   BYTES_MOVED_COLUMN,                                                                             \
   INCLUSIVE_MERGE("inclusive_ops", "ops, with those of all that it called"),                      \
   INCLUSIVE_MERGE("inclusive_bytes_moved", "bytes_moved, with those of all that it called"),      \
   INCLUSIVE_MERGE("inclusive_flops", "flops, with those of all that it called"),                  \
   COLUMN("inclusive_percent", REAL, MAX,                                                          \
          "The share of inclusive_ops in all the run's operations")}

static const Column mapped_columns[WIDTH] = COLUMNS(SUMMED_COLUMN);
static const Column columns[WIDTH] = COLUMNS(LARGEST_COLUMN);

static void write_stack(Buffer *out, const ProfilePath *path) {
  const ProfilePath *chain[IRSTAT_DEEPEST_PATH] = {path};
  size_t count = 1;
  for (; count < path->depth; count++)
    chain[count] = chain[count - 1]->caller.path;
  out->size = 0;
  buffer_append(out, chain[count - 1]->caller.is_cut ? CUT_FRAME : TEXT(""));
  while (count-- > 0) {
    buffer_append(out, out->size ? FRAME_SEPARATOR : TEXT(""));
    buffer_append(out, chain[count]->function->function);
  }
}

static bool map(Mapping *mapping, Error *error) {
  const Profile *profile = profile_with(mapping, IRSTAT_TRACK_STACKS, error);
  const PathCosts *costs = profile ? path_costs(mapping, profile, error) : NULL;
  if (!costs || !tally_operations(mapping, profile, error))
    return false;
  SCOPED(groups_free) Groups stacks = {.schema = SCHEMA_OF(mapped_columns)};
  for (size_t i = 0; i < profile->paths.count; i++) {
    const ProfilePath *path = profile->paths.items[i];
    const Value *inclusive = costs[i].inclusive;
    if (inclusive[COST_OPS].integer == 0)
      continue;
    write_stack(&mapping->scratch, path);
    Value row[WIDTH] = {[STACK] = value_text(buffer_text(&mapping->scratch)),
                        [DEPTH] = value_integer((int64_t)path->depth),
                        [INCLUSIVE_OPS] = inclusive[COST_OPS],
                        [INCLUSIVE_BYTES] = inclusive[COST_BYTES_MOVED],
                        [INCLUSIVE_FLOPS] = inclusive[COST_FLOPS]};
    values_of_location(*path->function, &row[FUNCTION]);
    memcpy(&row[COSTS], costs[i].own, sizeof costs[i].own);
    if (!buffer_check(&mapping->scratch, error) || !groups_add(&stacks, row, error))
      return false;
  }
  map_groups(mapping, &stacks);
  return true;
}

static bool finish(Finishing *finishing, Error *error) {
  SCOPED(groups_free) Groups stacks = {.schema = SCHEMA_OF(mapped_columns)};
  if (!finish_group(finishing, &stacks, error))
    return false;
  groups_sort_descending(&stacks, INCLUSIVE_OPS);
  for (size_t i = 0; i < stacks.rows.count; i++)
    stacks.rows.items[i][INCLUSIVE_PERCENT] =
        share_of_run(finishing, stacks.rows.items[i][INCLUSIVE_OPS].integer);
  finish_groups(finishing, &stacks);
  return true;
}

ANALYSIS(call_stacks) = {
    .name = "call_stacks",
    .version = 1,
    .help = "Each call path, with its own and its inclusive work, the most inclusive operations "
            "first. The program must be instrumented with track=stacks",
    .columns = SCHEMA_OF(columns),
    .mapped_columns = SCHEMA_OF(mapped_columns),
    .plan = {.reads = READS_PROFILES, .cost = COST_OF_READING_PROFILES},
    .map = map,
    .finish = finish,
};
