// The functions that have a body.
#include "analysis/stats/ir/shared.h"

static const Column columns[] = {ORIGIN_COLUMNS,
                                 COLUMN_AS(IDENTITY, FUNCTION, "defined_function", SYMBOL, KEY,
                                           "The function; @N if it has no name")};

static bool map(Mapping *mapping, Error *error) {
  const ModuleCensus *module = shared_census(mapping, AS_GIVEN, error);
  for (size_t i = 0; module && i < module->count; i++)
    map_row(mapping, (Value[]){value_text(module->functions[i].name)});
  return module != NULL;
}

ANALYSIS(defined_function_names) = {
    .name = "defined_function_names",
    .version = 1,
    .help = "A row for each function that has a body",
    .columns = SCHEMA_OF(columns),
    .plan = CENSUS_PLAN,
    .map = map,
};
