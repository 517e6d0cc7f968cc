// module_properties, after the pipeline.
#include "analysis/stats/ir/tables.h"

static const Column columns[] = {ORIGIN_COLUMNS, IR_FUNCTION_COLUMN(DROPPED), PROPERTY_COLUMNS};

ANALYSIS(module_properties_O3) = {
    .name = "module_properties_O3",
    .version = 2,
    .help = "LLVM's 49 properties of each function that is left once its module is optimized, "
            "without optnone",
    .parameters = PARAMETERS_OF(pipeline_parameters),
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_IR,
             .cost = COST_OF_OPTIMIZING,
             .prepare = prepare_pipeline_without_optnone},
    .map = map_module_properties,
};
