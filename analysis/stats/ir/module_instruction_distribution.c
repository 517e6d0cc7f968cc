// The opcodes that llvm-dis shows in each module.
#include "analysis/stats/ir/tables.h"

static const Column columns[] = {ORIGIN_COLUMNS, OPCODE_COLUMNS};

static bool map(Mapping *mapping, Error *error) {
  const Survey *survey = shared_survey(mapping, error);
  if (!survey)
    return false;
  map_module_opcodes(mapping, survey);
  return true;
}

ANALYSIS(module_instruction_distribution) = {
    .name = "module_instruction_distribution",
    .version = 1,
    .help = "The instructions of each module, counted by opcode",
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_IR, .cost = COST_OF_READING_IR},
    .map = map,
};
