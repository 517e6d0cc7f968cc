// The opcodes that llvm-dis shows in each function.
#include "analysis/stats/ir/tables.h"

static const Column columns[] = {ORIGIN_COLUMNS, IR_FUNCTION_COLUMN(IN_NAME), OPCODE_COLUMNS};

static bool map(Mapping *mapping, Error *error) {
  const ModuleCensus *module = shared_census(mapping, AS_GIVEN, error);
  if (!module)
    return false;
  for (size_t index = 0; index < module->count; index++)
    map_function_opcodes(mapping, module->functions[index].name,
                         &module->functions[index].census.opcodes);
  return true;
}

ANALYSIS(instruction_distribution) = {
    .name = "instruction_distribution",
    .version = 1,
    .help = "The instructions of each function, counted by opcode",
    .columns = SCHEMA_OF(columns),
    .plan = CENSUS_PLAN,
    .map = map,
};
