#include "analysis/census/module_census.h"

ModuleCensus *module_census_new(size_t capacity, Arena *arena, Error *error) {
  ModuleCensus *module = ARENA_NEW(arena, ModuleCensus, 1, error);
  if (!module || !arena_adopt(arena, &module->callees, array_free, error))
    return NULL;
  module->functions = ARENA_NEW(arena, CountedFunction, capacity, error);
  module->capacity = capacity;
  return module->functions ? module : NULL;
}

bool module_census_add(ModuleCensus *module, Text name, const Body *body, Error *error) {
  for (size_t index = 0; index < body->instructions.count; index++) {
    const Symbol *callee = body->instructions.items[index].callee;
    if (callee && !is_intrinsic_name(callee->name) && !ARRAY_PUSH(&module->callees, callee, error))
      return false;
  }
  if (module->count >= module->capacity)
    return FAIL(error, ERROR_BAD_BITCODE, "the module has more bodies than it declared");
  CountedFunction *function = &module->functions[module->count++];
  function->name = name;
  return census_take(body, &function->census, error);
}
