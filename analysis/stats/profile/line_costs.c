// What each source line of a program loaded, stored and computed.
#include "analysis/stats/profile/report.h"

enum { FUNCTION, SOURCE_FILE, LINE, INLINED_INTO, COSTS, WIDTH = COSTS + COST_COUNT };
static const Column columns[WIDTH] = {
    COLUMN_AS(IDENTITY, FUNCTION, "function", SYMBOL, KEY,
              "The function that the line is written in"),
    COLUMN_AS(IDENTITY, FILE, "file", TEXT, KEY, "Its source file; null without debug info"),
    COLUMN_AS(POSITION, LINE, "line", INTEGER, KEY,
              "The line; null where the optimizer has lost it"),
    COLUMN_AS(IDENTITY, NAME, "inlined_into", SYMBOL, KEY,
              "The function that holds the code after inlining; null if that is the same one"),
    COST_COLUMNS,
    BYTES_MOVED_COLUMN,
};

static bool add_module(Groups *lines, const ProfileModule *module, Error *error) {
  for (const ProfilePart *part = module->parts.items;
       part < module->parts.items + module->parts.count; part++) {
    if (part->counter->value == 0)
      continue;
    Text holder = module->functions.items[part->counter->function].function;
    Value row[WIDTH] = {[INLINED_INTO] = part->frame->outer ? value_text(holder) : value_null()};
    values_of_location(part->frame->place, &row[FUNCTION]);
    if (!costs_add(&row[COSTS], part->counter->value, part->tallies, error) ||
        !groups_add(lines, row, error))
      return false;
  }
  return true;
}

static bool map(Mapping *mapping, Error *error) {
  return map_modules(mapping, IRSTAT_TRACK_COUNTS, (Schema)SCHEMA_OF(columns), add_module, error);
}

static bool finish(Finishing *finishing, Error *error) {
  return finish_descending(finishing, COSTS + COST_OPS, error);
}

ANALYSIS(line_costs) = {
    .name = "line_costs",
    .version = 1,
    .is_automatic = true,
    .marks_sources = true,
    .help = "The counters of bytes_flops for each source line, by its innermost frame, most "
            "operations first",
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_PROFILES, .cost = COST_OF_READING_PROFILES},
    .map = map,
    .finish = finish,
};
