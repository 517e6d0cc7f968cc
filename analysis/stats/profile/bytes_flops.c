// What each function of a program loaded, stored and computed.
#include "analysis/stats/profile/report.h"

enum {
  FUNCTION,
  SOURCE_FILE,
  LINE,
  INVOCATIONS,
  LOADS,
  STORES,
  BYTES_LOADED,
  BYTES_STORED,
  FLOPS,
  OPS,
  COND_BRANCHES,
  CALLS,
  MEMSET_BYTES,
  MEMCPY_BYTES,
  BYTES_PER_FLOP,
  WIDTH
};

// The line is no key, so that a function that has moved is still compared with itself.
static const Column columns[WIDTH] = {
    COLUMN_AS(IDENTITY, FUNCTION, "function", SYMBOL, KEY, "A function that ran"),
    COLUMN_AS(IDENTITY, FILE, "file", TEXT, KEY, "Its source file, by the debug info"),
    COLUMN_AS(EXPLANATION, LINE, "line", INTEGER, SAME, "The line of its definition"),
    COLUMN("invocations", INTEGER, SUM, "The times that it was entered"),
    COLUMN("loads", INTEGER, SUM, "The loads that it ran, without those of its callees"),
    COLUMN("stores", INTEGER, SUM, "The stores that it ran"),
    COLUMN("bytes_loaded", INTEGER, SUM, "The bytes of those loads"),
    COLUMN("bytes_stored", INTEGER, SUM, "The bytes of those stores"),
    COLUMN("flops", INTEGER, SUM, "Its floating-point operations, by lane"),
    COLUMN("ops", INTEGER, SUM, "All its operations, by lane"),
    COLUMN("cond_branches", INTEGER, SUM, "The conditional branches that it ran"),
    COLUMN("calls", INTEGER, SUM, "The calls that it made"),
    COLUMN("memset_bytes", INTEGER, SUM, "The bytes that it set with memset"),
    COLUMN("memcpy_bytes", INTEGER, SUM, "The bytes that it copied with memcpy and memmove"),
    COLUMN("bytes_per_flop", REAL, NONE,
           "(bytes_loaded + bytes_stored) / flops; null without flops"),
};

static const struct {
  IrstatTally tally;
  size_t column;
} shown[] = {
    {IRSTAT_TALLY_INVOCATIONS, INVOCATIONS},
    {IRSTAT_TALLY_LOADS, LOADS},
    {IRSTAT_TALLY_STORES, STORES},
    {IRSTAT_TALLY_BYTES_LOADED, BYTES_LOADED},
    {IRSTAT_TALLY_BYTES_STORED, BYTES_STORED},
    {IRSTAT_TALLY_FLOPS, FLOPS},
    {IRSTAT_TALLY_OPS, OPS},
    {IRSTAT_TALLY_COND_BRANCHES, COND_BRANCHES},
    {IRSTAT_TALLY_CALLS, CALLS},
    {IRSTAT_TALLY_MEMSET_BYTES, MEMSET_BYTES},
    {IRSTAT_TALLY_MEMCPY_BYTES, MEMCPY_BYTES},
};

static bool add_counter(Groups *functions, const ProfileModule *module,
                        const ProfileCounter *counter, Error *error) {
  Value row[WIDTH] = {[BYTES_PER_FLOP] = value_null()};
  values_of_location(module->functions.items[counter->function], &row[FUNCTION]);
  for (size_t i = 0; i < COUNT_OF(shown); i++) {
    IrstatTally tally = shown[i].tally;
    size_t column = shown[i].column;
    uint64_t each = counter->tallies[tally];
    if (tally == IRSTAT_TALLY_MEMCPY_BYTES &&
        __builtin_add_overflow(each, counter->tallies[IRSTAT_TALLY_MEMMOVE_BYTES], &each))
      each = UINT64_MAX; // The product fails.
    if (!value_of_product(counter->value, each, &columns[column], &row[column], error))
      return false;
  }
  return groups_add(functions, row, error);
}

static bool map(Mapping *mapping, Error *error) {
  return map_counters(mapping, (Schema)SCHEMA_OF(columns), add_counter, error);
}

static bool finish(Finishing *finishing, Error *error) {
  SCOPED(groups_free) Groups functions = {.schema = SCHEMA_OF(columns)};
  if (!finish_group(finishing, &functions, error))
    return false;
  groups_sort_descending(&functions, OPS);
  for (size_t i = 0; i < functions.rows.count; i++) {
    Value *row = functions.rows.items[i];
    double bytes = (double)row[BYTES_LOADED].integer + (double)row[BYTES_STORED].integer;
    if (row[FLOPS].integer > 0)
      row[BYTES_PER_FLOP] = value_real(bytes / (double)row[FLOPS].integer);
    finish_row(finishing, row);
  }
  return true;
}

ANALYSIS(bytes_flops) = {
    .name = "bytes_flops",
    .version = 1,
    .is_automatic = true,
    .help = "The bytes, flops and other operations that each function ran, most operations first",
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_PROFILES, .cost = COST_OF_READING_PROFILES},
    .map = map,
    .finish = finish,
};
