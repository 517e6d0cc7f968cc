// The callee of each direct call.
#include "analysis/stats/ir/shared.h"

static const Column columns[] = {ORIGIN_COLUMNS,
                                 COLUMN_AS(IDENTITY, FUNCTION, "call_names", SYMBOL, KEY,
                                           "The callee; empty if it has no name")};

static bool map(Mapping *mapping, Error *error) {
  const ModuleCensus *module = shared_census(mapping, AS_GIVEN, error);
  for (size_t i = 0; module && i < module->callees.count; i++)
    map_row(mapping, (Value[]){value_text(module->callees.items[i]->name)});
  return module != NULL;
}

ANALYSIS(call_names) = {
    .name = "call_names",
    .version = 1,
    .help = "A row for each direct call, invoke or callbr, but for those of intrinsics",
    .columns = SCHEMA_OF(columns),
    .plan = CENSUS_PLAN,
    .map = map,
};
