// The functions that have a body.
#include "analysis/stats/ir/shared.h"

static const Column columns[] = {
    ORIGIN_COLUMNS, COLUMN("defined_function", SYMBOL, KEY, "The function; @N if it has no name")};

static bool map(Mapping *mapping, Error *error) {
  LLVMModuleRef module = shared_module(mapping, AS_GIVEN, error);
  Definitions definitions;
  if (!module || !definitions_list(module, mapping->arena, &definitions, error))
    return false;
  for (size_t i = 0; i < definitions.count; i++)
    map_row(mapping, (Value[]){value_text(definitions.items[i].name)});
  return true;
}

ANALYSIS(defined_function_names) = {
    .name = "defined_function_names",
    .version = 1,
    .help = "A row for each function that has a body",
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_IR, .cost = COST_OF_READING_IR},
    .map = map,
};
