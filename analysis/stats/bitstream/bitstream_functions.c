// What each function's body costs in the file.
#include "analysis/read/bitstream_functions.h"
#include "analysis/stats/analysis.h"
#include "analysis/stats/bitstream/statistics.h"

static const Column columns[] = {
    ORIGIN_COLUMNS,
    FUNCTION_COLUMN(IN_NAME, "The function; @N if it has no name"),
    COLUMN("bits", INTEGER, SUM, "The size of its block, with the sub-blocks"),
};

static bool map(Mapping *mapping, Error *error) {
  const FunctionBody *bodies = NULL;
  size_t count = 0;
  // The statistics read every bit, so the lengths that the blocks claim are known to be true.
  if (!bitstream_statistics(mapping, error) ||
      !bitstream_functions(mapping->input, mapping->arena, &bodies, &count, error))
    return false;
  for (size_t i = 0; i < count; i++)
    map_row(mapping, (Value[]){value_text(bodies[i].name), value_integer((int64_t)bodies[i].bits)});
  return true;
}

ANALYSIS(bitstream_functions) = {
    .name = "bitstream_functions",
    .version = 1,
    .help = "The bits that each function's body takes in the bitcode",
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = KIND_BIT(KIND_BITCODE), .cost = BITSTREAM_COST},
    .map = map,
};
