// What opt's print<func-properties> says of each function after llvm-extract.
#include "analysis/stats/ir/tables.h"

static const Column columns[] = {ORIGIN_COLUMNS, FUNCTION_COLUMN(IN_NAME), PROPERTY_COLUMNS};

static bool map(Mapping *mapping, Error *error) {
  const Survey *survey = shared_survey(mapping, AS_GIVEN, error);
  if (!survey)
    return false;
  for (size_t index = 0; index < survey->definitions.count; index++) {
    Properties properties;
    if (!census_in_isolation(&survey->censuses[index], &properties, error))
      return false;
    map_function_properties(mapping, survey->definitions.items[index].name, &properties);
  }
  return true;
}

ANALYSIS(properties) = {
    .name = "properties",
    .version = 1,
    .help = "LLVM's 49 properties of each function, as if it were alone in its module",
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_IR, .cost = COST_OF_READING_IR},
    .map = map,
};
