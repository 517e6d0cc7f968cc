#include "analysis/stats/ir/optimized.h"

#include "analysis/ir/optimize.h"

const Parameter pipeline_parameters[1] = {{.name = "pipeline",
                                           .kind = PARAMETER_TEXT,
                                           .help = "A pass pipeline, as for opt -passes",
                                           .fallback = "default<O3>"}};

bool prepare_pipeline(const Arguments *arguments, UNUSED Arena *arena, const void **settings,
                      Error *error) {
  *settings = argument_string(arguments, "pipeline");
  return pipeline_check(*settings, error);
}

typedef struct {
  Mapping *mapping;
  Definitions definitions;
  size_t index;
  Isolation isolation;
  Buffer output;
  OutputHandler *handle;
} IsolatedMap;

static void isolated_map_free(IsolatedMap *map) {
  isolation_free(&map->isolation);
  buffer_free(&map->output);
}

static bool map_one(void *context, Error *error) {
  IsolatedMap *map = context;
  return isolation_run(&map->isolation, map->index, &map->output, error) &&
         map->handle(map->mapping, map->definitions.items[map->index].name,
                     buffer_text(&map->output), error);
}

bool map_isolated(Mapping *mapping, IsolatedWork *work, OutputHandler *handle, Error *error) {
  SCOPED(isolated_map_free) IsolatedMap map = {mapping, .handle = handle};
  LLVMModuleRef module = shared_module(mapping, AS_GIVEN, error);
  if (!module || !definitions_list(module, mapping->arena, &map.definitions, error) ||
      !isolation_start(&map.isolation, module, map.definitions, work, mapping->settings, error))
    return false;
  for (; map.index < map.definitions.count; map.index++)
    map_function(mapping, map.definitions.items[map.index].name, map_one, &map);
  return true;
}
