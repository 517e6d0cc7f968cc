// The opcodes that llvm-dis shows in each function.
#include "analysis/stats/ir/tables.h"

static const Column columns[] = {ORIGIN_COLUMNS, IR_FUNCTION_COLUMN(IN_NAME), OPCODE_COLUMNS};

static bool map(Mapping *mapping, Error *error) {
  const ModuleCensus *module = shared_census(mapping, AS_GIVEN, error);
  for (size_t index = 0; module && index < module->count; index++) {
    Value row[1 + OPCODE_COUNT] = {value_text(module->functions[index].name)};
    for (size_t opcode = 0; opcode < OPCODE_COUNT; opcode++)
      row[1 + opcode].integer = module->functions[index].census.opcodes.values[opcode];
    map_row(mapping, row);
  }
  return module != NULL;
}

ANALYSIS(instruction_distribution) = {
    .name = "instruction_distribution",
    .version = 1,
    .help = "The instructions of each function, counted by opcode",
    .columns = SCHEMA_OF(columns),
    .plan = CENSUS_PLAN,
    .map = map,
};
