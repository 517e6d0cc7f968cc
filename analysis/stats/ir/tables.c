#include "analysis/stats/ir/tables.h"

#include "analysis/ir/lowering.h"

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

bool map_module_properties(Mapping *mapping, Error *error) {
  const Survey *survey = shared_survey(mapping, pipeline_of(mapping), error);
  for (size_t index = 0; survey && index < survey->definitions.count; index++)
    map_function_properties(mapping, survey->definitions.items[index].name,
                            &survey->censuses[index].properties);
  return survey != NULL;
}

bool map_function_hashes(Mapping *mapping, Error *error) {
  const Hashes *hashes = shared_hashes(mapping, pipeline_of(mapping), error);
  for (size_t index = 0; hashes && index < hashes->definitions.count; index++)
    map_row(mapping, (Value[]){value_text(hashes->definitions.items[index].name),
                               value_text(hashes->functions[index])});
  return hashes != NULL;
}

bool map_lowered_size(Mapping *mapping, Error *error) {
  LLVMModuleRef module = shared_module(mapping, pipeline_of(mapping), error);
  int64_t size = 0;
  if (!module || !lowered_size(module, &size, error))
    return false;
  map_row(mapping, (Value[]){value_integer(size)});
  return true;
}

bool map_module_opcodes(Mapping *mapping, Error *error) {
  const Survey *survey = shared_survey(mapping, pipeline_of(mapping), error);
  if (!survey)
    return false;
  Value row[OPCODE_COUNT] = {0};
  for (size_t index = 0; index < survey->definitions.count; index++)
    for (size_t opcode = 0; opcode < OPCODE_COUNT; opcode++)
      row[opcode].integer += survey->censuses[index].opcodes.values[opcode];
  map_row(mapping, row);
  return true;
}
