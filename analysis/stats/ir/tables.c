#include "analysis/stats/ir/tables.h"

void map_function_properties(Mapping *mapping, Text function, const Properties *properties) {
  Value row[1 + PROPERTY_COUNT] = {value_text(function)};
  for (size_t property = 0; property < PROPERTY_COUNT; property++)
    row[1 + property].integer = properties->values[property];
  map_row(mapping, row);
}

void map_function_opcodes(Mapping *mapping, Text function, const OpcodeCounts *opcodes) {
  Value row[1 + OPCODE_COUNT] = {value_text(function)};
  for (size_t opcode = 0; opcode < OPCODE_COUNT; opcode++)
    row[1 + opcode].integer = opcodes->values[opcode];
  map_row(mapping, row);
}

void map_module_opcodes(Mapping *mapping, const Survey *survey) {
  Value row[OPCODE_COUNT] = {0};
  for (size_t index = 0; index < survey->definitions.count; index++)
    for (size_t opcode = 0; opcode < OPCODE_COUNT; opcode++)
      row[opcode].integer += survey->censuses[index].opcodes.values[opcode];
  map_row(mapping, row);
}
