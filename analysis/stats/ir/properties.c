// What opt's print<func-properties> says of each function after llvm-extract.
#include "analysis/stats/ir/tables.h"

static const Column columns[] = {ORIGIN_COLUMNS, IR_FUNCTION_COLUMN(IN_NAME), PROPERTY_COLUMNS};

static bool map(Mapping *mapping, Error *error) {
  const ModuleCensus *module = shared_census(mapping, AS_GIVEN, error);
  if (!module)
    return false;
  for (size_t index = 0; index < module->count; index++) {
    Properties properties = census_in_isolation(&module->functions[index].census);
    map_function_properties(mapping, module->functions[index].name, &properties);
  }
  return true;
}

ANALYSIS(properties) = {
    .name = "properties",
    .version = 1,
    .help = "LLVM's 49 properties of each function, as if it were alone in its module",
    .is_default = true,
    .columns = SCHEMA_OF(columns),
    .plan = CENSUS_PLAN,
    .map = map,
};
