// The size of a module as llvm-dis prints it.
#include "analysis/ir/beyond_c_api.h"
#include "analysis/ir/module.h"
#include "analysis/stats/ir/shared.h"

static const Column columns[] = {ORIGIN_COLUMNS, COLUMN("size", INTEGER, SUM, "Bytes of text")};

static const Parameter parameters[] = {
    {.name = "summary",
     .kind = PARAMETER_FLAG,
     .help = "Count any ThinLTO summary too, as llvm-dis and module_statistics.py do"}};

static bool prepare(const Arguments *arguments, UNUSED Arena *arena, const void **settings,
                    UNUSED Error *error) {
  *settings = arguments;
  return true;
}

static bool measure_summary(Mapping *mapping, size_t *size, Error *error) {
  Text bitcode;
  return module_bytes(mapping->input, mapping->arena, &bitcode, error) &&
         (summary_text_size(bitcode.data, bitcode.size, size) ||
          FAIL(error, ERROR_BAD_BITCODE, "the module's ThinLTO summary cannot be read"));
}

static bool map(Mapping *mapping, Error *error) {
  const Text *text = shared_text(mapping, error);
  size_t summary = 0;
  if (!text || (argument_flag(mapping->settings, "summary") &&
                mapping->input->kind == KIND_BITCODE && !measure_summary(mapping, &summary, error)))
    return false;
  map_row(mapping, (Value[]){value_integer((int64_t)(text->size + summary))});
  return true;
}

ANALYSIS(module_size_text) = {
    .name = "module_size_text",
    .version = 1,
    .help =
        "The bytes that llvm-dis prints for each module, less any ThinLTO summary unless summary=1",
    .parameters = PARAMETERS_OF(parameters),
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_IR, .cost = COST_OF_PRINTING_IR, .prepare = prepare},
    .map = map,
};
