// module_instruction_distribution, after the pipeline.
#include "analysis/stats/ir/tables.h"

static const Column columns[] = {ORIGIN_COLUMNS, OPCODE_COLUMNS};

ANALYSIS(module_instruction_distribution_O3) = {
    .name = "module_instruction_distribution_O3",
    .version = 1,
    .help = "The number of instructions of each opcode in each module, once it is optimized",
    .parameters = PARAMETERS_OF(pipeline_parameters),
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_IR, .cost = COST_OF_OPTIMIZING, .prepare = prepare_pipeline},
    .map = map_module_opcodes,
};
