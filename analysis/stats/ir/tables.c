#include "analysis/stats/ir/tables.h"

#include "analysis/ir/optimize.h"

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

const Parameter pipeline_parameters[2] = {PIPELINE_PARAMETERS};

bool optimization_read(const Arguments *arguments, bool drops_optnone, Arena *arena,
                       Optimization *optimization, Error *error) {
  const char *pipeline = argument_string(arguments, "pipeline");
  const char *cpu = argument_string(arguments, "cpu");
  *optimization = (Optimization){
      pipeline, cpu, drops_optnone,
      arena_printf(arena, error, "%d\n%s\n%s", drops_optnone, cpu ? cpu : "", pipeline)};
  return optimization->key && pipeline_check(pipeline, error);
}

static bool prepare_optimization(const Arguments *arguments, bool drops_optnone, Arena *arena,
                                 const void **settings, Error *error) {
  Optimization *optimization = ARENA_NEW(arena, Optimization, 1, error);
  *settings = optimization;
  return optimization && optimization_read(arguments, drops_optnone, arena, optimization, error);
}

bool prepare_pipeline(const Arguments *arguments, Arena *arena, const void **settings,
                      Error *error) {
  return prepare_optimization(arguments, false, arena, settings, error);
}

bool prepare_pipeline_without_optnone(const Arguments *arguments, Arena *arena,
                                      const void **settings, Error *error) {
  return prepare_optimization(arguments, true, arena, settings, error);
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

bool map_isolated(Mapping *mapping, IsolatedSteps steps, Error *error) {
  SCOPED(isolated_map_free) IsolatedMap map = {mapping, .handle = steps.handle};
  LLVMModuleRef module = shared_module(mapping, AS_GIVEN, error);
  if (!module || !definitions_list(module, mapping->arena, &map.definitions, error) ||
      !isolation_start(&map.isolation, module, map.definitions, steps.work, mapping->settings,
                       error))
    return false;
  warn_if_no_back_end(mapping, module);
  for (; map.index < map.definitions.count; map.index++) {
    Text name = map.definitions.items[map.index].name;
    bool is_chosen = true;
    if (steps.choose && !steps.choose(mapping, name, &is_chosen, error))
      return false;
    if (is_chosen)
      map_function(mapping, name, map_one, &map);
  }
  return true;
}
