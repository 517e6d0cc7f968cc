// function_hashes, after the pipeline.
#include "analysis/stats/ir/tables.h"

static const Column columns[] = {ORIGIN_COLUMNS, IR_FUNCTION_COLUMN(IN_NAME),
                                 HASH_COLUMN("function_hashes")};

ANALYSIS(post_O3_function_hashes) = {
    .name = "post_O3_function_hashes",
    .version = 2,
    .help = "LLVM's detailed structural hash of each function that is left once its module is "
            "optimized, without optnone",
    .parameters = PARAMETERS_OF(pipeline_parameters),
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_IR,
             .cost = COST_OF_OPTIMIZING,
             .prepare = prepare_pipeline_without_optnone},
    .map = map_function_hashes,
};
