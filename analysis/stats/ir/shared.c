#include "analysis/stats/ir/shared.h"

#include "analysis/ir/module.h"

static void *make_module(Mapping *mapping, UNUSED const char *variant, Arena *arena, Error *error) {
  return module_load(mapping->input, arena, error);
}

LLVMModuleRef shared_module(Mapping *mapping, Error *error) {
  static const Shared module = {"reading the module", make_module};
  return map_shared(mapping, &module, "", error);
}

static void *make_survey(Mapping *mapping, UNUSED const char *variant, Arena *arena, Error *error) {
  LLVMModuleRef module = shared_module(mapping, error);
  Survey *survey = module ? ARENA_NEW(arena, Survey, 1, error) : NULL;
  if (!survey || !definitions_list(module, arena, &survey->definitions, error))
    return NULL;
  survey->censuses = ARENA_NEW(arena, Census, survey->definitions.count, error);
  if (!survey->censuses)
    return NULL;
  for (size_t index = 0; index < survey->definitions.count; index++)
    if (!census_take(survey->definitions.items[index].function, &survey->censuses[index], error))
      return NULL;
  return survey;
}

const Survey *shared_survey(Mapping *mapping, Error *error) {
  static const Shared survey = {"walking the module", make_survey};
  // The module comes first, so that neither step runs within the other's time limit.
  return shared_module(mapping, error) ? map_shared(mapping, &survey, "", error) : NULL;
}
