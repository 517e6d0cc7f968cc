// get_lowered_size, after the pipeline.
#include "analysis/stats/ir/tables.h"

static const Column columns[] = {ORIGIN_COLUMNS, COLUMN("post_opt_lowered_size", INTEGER, SUM,
                                                        "Bytes in all the text sections")};

ANALYSIS(get_opt_lowered_size) = {
    .name = "get_opt_lowered_size",
    .version = 1,
    .help = "The bytes of machine code that llc makes of each module, once it is optimized",
    .parameters = PARAMETERS_OF(pipeline_parameters),
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_IR,
             .cost = COST_OF_OPTIMIZING + COST_OF_LOWERING,
             .prepare = prepare_pipeline},
    .map = map_lowered_size,
};
