// Opcode counts of a whole module.
#include "analysis/stats/ir/tables.h"

static const Column columns[] = {ORIGIN_COLUMNS, OPCODE_COLUMNS};

ANALYSIS(module_instruction_distribution) = {
    .name = "module_instruction_distribution",
    .version = 1,
    .help = "The number of instructions of each opcode in each module",
    .columns = SCHEMA_OF(columns),
    .plan = CENSUS_PLAN,
    .map = map_module_opcodes,
};
