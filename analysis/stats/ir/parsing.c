// Whether LLVM reads and verifies a module. One that it cannot is a row here, not a failure.
#include "analysis/stats/ir/shared.h"

static const Column columns[] = {
    ORIGIN_COLUMNS,
    COLUMN("parseable", BOOLEAN, SUM, "Whether the module is valid"),
    FULL_COLUMN(FIGURE, SENTENCE, DROPPED, "error", TEXT, SAME, "Why it is not"),
};

static bool map(Mapping *mapping, UNUSED Error *error) {
  Error cause;
  bool parseable = shared_module(mapping, AS_GIVEN, &cause) != NULL;
  map_row(mapping,
          (Value[]){value_integer(parseable), value_string(parseable ? "" : cause.message)});
  return true;
}

ANALYSIS(parsing) = {
    .name = "parsing",
    .version = 1,
    .help = "Whether LLVM can read and verify each module",
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_IR, .cost = COST_OF_READING_IR},
    .map = map,
};
