// What each function of a program loaded, stored and computed.
#include "analysis/stats/profile/report.h"

enum {
  FUNCTION,
  SOURCE_FILE,
  LINE,
  COSTS,
  BYTES_PER_FLOP = COSTS + COST_BYTES_MOVED,
  BYTES_MOVED,
  WIDTH
};

// The line is no key, so that a function that has moved is still compared with itself.
static const Column columns[WIDTH] = {
    COLUMN_AS(IDENTITY, FUNCTION, "function", SYMBOL, KEY, "A function that ran"),
    COLUMN_AS(IDENTITY, FILE, "file", TEXT, KEY, "Its source file, by the debug info"),
    COLUMN_AS(EXPLANATION, LINE, "line", INTEGER, SAME, "The line of its definition"),
    COST_COLUMNS,
    COLUMN("bytes_per_flop", REAL, NONE,
           "(bytes_loaded + bytes_stored) / flops; null without flops"),
    BYTES_MOVED_COLUMN,
};

static bool add_counter(Groups *functions, const ProfileModule *module,
                        const ProfileCounter *counter, Error *error) {
  Value row[WIDTH] = {0};
  values_of_location(module->functions.items[counter->function], &row[FUNCTION]);
  if (!costs_add(&row[COSTS], counter->value, counter->tallies, error))
    return false;
  row[BYTES_MOVED] = row[COSTS + COST_BYTES_MOVED];
  row[BYTES_PER_FLOP] = value_null();
  return groups_add(functions, row, error);
}

static bool map(Mapping *mapping, Error *error) {
  return map_counters(mapping, (Schema)SCHEMA_OF(columns), add_counter, error);
}

static bool finish(Finishing *finishing, Error *error) {
  SCOPED(groups_free) Groups functions = {.schema = SCHEMA_OF(columns)};
  if (!finish_group(finishing, &functions, error))
    return false;
  groups_sort_descending(&functions, COSTS + COST_OPS);
  for (size_t i = 0; i < functions.rows.count; i++) {
    Value *row = functions.rows.items[i];
    double bytes = (double)row[COSTS + COST_BYTES_LOADED].integer +
                   (double)row[COSTS + COST_BYTES_STORED].integer;
    if (row[COSTS + COST_FLOPS].integer > 0)
      row[BYTES_PER_FLOP] = value_real(bytes / (double)row[COSTS + COST_FLOPS].integer);
    finish_row(finishing, row);
  }
  return true;
}

ANALYSIS(bytes_flops) = {
    .name = "bytes_flops",
    .version = 2,
    .is_automatic = true,
    .help = "The bytes, flops and other operations that each function ran, most operations first",
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_PROFILES, .cost = COST_OF_READING_PROFILES},
    .map = map,
    .finish = finish,
};
