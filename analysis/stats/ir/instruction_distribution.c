// The opcodes that llvm-dis shows in each function.
#include "analysis/stats/ir/tables.h"

static const Column columns[] = {ORIGIN_COLUMNS, FUNCTION_COLUMN(IN_NAME), OPCODE_COLUMNS};

static bool map(Mapping *mapping, Error *error) {
  const Survey *survey = shared_survey(mapping, AS_GIVEN, error);
  if (!survey)
    return false;
  for (size_t index = 0; index < survey->definitions.count; index++)
    map_function_opcodes(mapping, survey->definitions.items[index].name,
                         &survey->censuses[index].opcodes);
  return true;
}

ANALYSIS(instruction_distribution) = {
    .name = "instruction_distribution",
    .version = 1,
    .help = "The instructions of each function, counted by opcode",
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_IR, .cost = COST_OF_READING_IR},
    .map = map,
};
