// What opt's print<func-properties> says of a whole module.
#include "analysis/stats/ir/tables.h"

static const Column columns[] = {ORIGIN_COLUMNS, IR_FUNCTION_COLUMN(DROPPED), PROPERTY_COLUMNS};

ANALYSIS(module_properties) = {
    .name = "module_properties",
    .version = 1,
    .is_automatic = true,
    .help = "LLVM's 49 properties of each function, as it stands in its module",
    .columns = SCHEMA_OF(columns),
    .plan = CENSUS_PLAN,
    .map = map_module_properties,
};
