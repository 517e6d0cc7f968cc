// What each loop of a program loaded, stored and computed.
#include "analysis/stats/profile/report.h"

enum {
  FUNCTION,
  SOURCE_FILE,
  LINE,
  LOOP_COLUMN,
  DEPTH,
  ENTRIES,
  ITERATIONS,
  OWN,
  INCLUSIVE = OWN + 3,
  PERCENT = INCLUSIVE + 3,
  INCLUSIVE_PERCENT,
  WIDTH
};

#define COLUMNS(INCLUSIVE_MERGE)                                                                   \
  {COLUMN_AS(IDENTITY, FUNCTION, "function", SYMBOL, KEY,                                          \
             "The function that holds the loop after inlining"),                                   \
   COLUMN_AS(IDENTITY, FILE, "file", TEXT, KEY,                                                    \
             "The source file of the loop; null without debug info"),                              \
   COLUMN_AS(POSITION, LINE, "line", INTEGER, KEY, "Its line"),                                    \
   COLUMN_AS(POSITION, COLUMN, "column", INTEGER, KEY, "Its column"),                              \
   COLUMN("depth", INTEGER, MIN, "1 for a loop that no other in the function holds"),              \
   COLUMN("entries", INTEGER, SUM,                                                                 \
          "The times that it began. A vectorized or unrolled loop and its remainder each count"),  \
   COLUMN("iterations", INTEGER, SUM,                                                              \
          "Those of the optimized code, in which one may do the work of several in the source"),   \
   COLUMN("ops", INTEGER, SUM, "Its operations, without those of inner loops and of callees"),     \
   COLUMN("bytes_moved", INTEGER, SUM, "The bytes that it loaded, stored, set and copied"),        \
   COLUMN("flops", INTEGER, SUM, "Its floating-point operations"),                                 \
   INCLUSIVE_MERGE("inclusive_ops", "ops, with those of the loops within it"),                     \
   INCLUSIVE_MERGE("inclusive_bytes_moved", "bytes_moved, with those of the loops within it"),     \
   INCLUSIVE_MERGE("inclusive_flops", "flops, with those of the loops within it"),                 \
   COLUMN("percent", REAL, SUM, "The share of ops in all the run's operations"),                   \
   COLUMN("inclusive_percent", REAL, MAX, "The share of inclusive_ops")}

static const Column mapped_columns[WIDTH] = COLUMNS(SUMMED_COLUMN);
static const Column columns[WIDTH] = COLUMNS(LARGEST_COLUMN);

static void start_row(const ProfileLoop *loop, Value *row) {
  ProfileLocation place = loop->frame->place;
  place.function = loop->function->function;
  values_of_location(place, &row[FUNCTION]);
  row[LOOP_COLUMN] = loop->column ? value_integer(loop->column) : value_null();
  for (const ProfileLoop *each = loop; each; each = each->outer)
    row[DEPTH].integer++;
}

// As when there is no debug info. The outer one's inclusive figures then have the inner one's.
static bool shares_row_with_outer(const ProfileLoop *loop) {
  for (const ProfileLoop *outer = loop->outer; outer; outer = outer->outer)
    if (outer->column == loop->column && outer->frame->place.line == loop->frame->place.line &&
        text_equal(outer->frame->place.file, loop->frame->place.file))
      return true;
  return false;
}

typedef struct {
  Value own[COST_COUNT];
  Value inclusive[COST_COUNT];
} Sums;

static bool add_loop(Groups *groups, const ProfileLoop *loop, const Sums *sums, Error *error) {
  static const size_t shown[] = {COST_OPS, COST_BYTES_MOVED, COST_FLOPS};
  Value row[WIDTH] = {0};
  start_row(loop, row);
  bool is_within_itself = shares_row_with_outer(loop);
  for (size_t i = 0; i < COUNT_OF(shown); i++) {
    row[OWN + i] = sums->own[shown[i]];
    row[INCLUSIVE + i] = is_within_itself ? value_integer(0) : sums->inclusive[shown[i]];
  }
  return value_of_product(loop->entries->value, 1, &columns[ENTRIES], &row[ENTRIES], error) &&
         value_of_product(loop->iterations->value, 1, &columns[ITERATIONS], &row[ITERATIONS],
                          error) &&
         groups_add(groups, row, error);
}

static bool add_module(Groups *groups, const ProfileModule *module, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  const ProfileLoop *loops = module->loops.items;
  Sums *sums = ARENA_NEW(&arena, Sums, module->loops.count, error);
  if (!sums)
    return false;
  for (const ProfilePart *part = module->parts.items;
       part < module->parts.items + module->parts.count; part++)
    if (part->loop &&
        !costs_add(sums[part->loop - loops].own, part->counter->value, part->tallies, error))
      return false;
  for (size_t i = module->loops.count; i-- > 0;) {
    if (!costs_merge(sums[i].inclusive, sums[i].own, error) ||
        (loops[i].outer &&
         !costs_merge(sums[loops[i].outer - loops].inclusive, sums[i].inclusive, error)) ||
        (loops[i].iterations->value > 0 && !add_loop(groups, &loops[i], &sums[i], error)))
      return false;
  }
  return true;
}

static bool map(Mapping *mapping, Error *error) {
  return map_modules(mapping, IRSTAT_TRACK_COUNTS, (Schema)SCHEMA_OF(mapped_columns), add_module,
                     error);
}

static bool finish(Finishing *finishing, Error *error) {
  SCOPED(groups_free) Groups loops = {.schema = SCHEMA_OF(mapped_columns)};
  if (!finish_group(finishing, &loops, error))
    return false;
  groups_sort_descending(&loops, INCLUSIVE);
  for (size_t i = 0; i < loops.rows.count; i++) {
    Value *row = loops.rows.items[i];
    row[PERCENT] = share_of_run(finishing, row[OWN].integer);
    row[INCLUSIVE_PERCENT] = share_of_run(finishing, row[INCLUSIVE].integer);
  }
  finish_groups(finishing, &loops);
  return true;
}

ANALYSIS(loop_costs) = {
    .name = "loop_costs",
    .version = 1,
    .help = "Each loop that ran, at any depth, with its own and its inclusive work, the most "
            "inclusive operations first",
    .columns = SCHEMA_OF(columns),
    .mapped_columns = SCHEMA_OF(mapped_columns),
    .plan = {.reads = READS_PROFILES, .cost = COST_OF_READING_PROFILES},
    .map = map,
    .finish = finish,
};
