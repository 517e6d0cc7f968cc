// The size of a module as llvm-dis prints it.
#include "analysis/stats/ir/shared.h"

static const Column columns[] = {ORIGIN_COLUMNS, COLUMN("size", INTEGER, SUM, "Bytes of text")};

static bool map(Mapping *mapping, Error *error) {
  const Text *text = shared_text(mapping, error);
  if (text)
    map_row(mapping, (Value[]){value_integer((int64_t)text->size)});
  return text != NULL;
}

ANALYSIS(module_size_text) = {
    .name = "module_size_text",
    .version = 1,
    .help = "The bytes that llvm-dis prints for each module, less any ThinLTO summary",
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_IR, .cost = COST_OF_PRINTING_IR},
    .map = map,
};
