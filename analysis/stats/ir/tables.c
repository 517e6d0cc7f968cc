#include "analysis/stats/ir/tables.h"

#include "analysis/ir/lowering.h"

void map_function_properties(Mapping *mapping, Text function, const Properties *properties) {
  Value row[1 + PROPERTY_COUNT] = {value_text(function)};
  for (size_t property = 0; property < PROPERTY_COUNT; property++)
    row[1 + property].integer = properties->values[property];
  map_row(mapping, row);
}

bool map_module_properties(Mapping *mapping, Error *error) {
  const ModuleCensus *module = shared_census(mapping, pipeline_of(mapping), error);
  for (size_t index = 0; module && index < module->count; index++)
    map_function_properties(mapping, module->functions[index].name,
                            &module->functions[index].census.properties);
  return module != NULL;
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
  const ModuleCensus *module = shared_census(mapping, pipeline_of(mapping), error);
  if (!module)
    return false;
  Value row[OPCODE_COUNT] = {0};
  for (size_t index = 0; index < module->count; index++)
    for (size_t opcode = 0; opcode < OPCODE_COUNT; opcode++)
      row[opcode].integer += module->functions[index].census.opcodes.values[opcode];
  map_row(mapping, row);
  return true;
}
