// A table's query parameters, a NAME=VALUE on each line, applied to a table.
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/table.h"

static void run(Text query) {
  if (!fuzz_is_parameter(query))
    return;
  SCOPED(arena_free) Arena arena = {0};
  TableFormat format = query.size % 2 ? FORMAT_CSV : FORMAT_JSON;
  Error error = {0};
  Shape shape = {0};
  for (Text value; text_next(&query, '\n', &value);) {
    Text name = TEXT("");
    text_next(&value, '=', &name);
    if (!text_is_among(name, (const char *const[]){SHAPE_PARAMETER_NAMES, NULL}))
      return;
    REQUIRE(arena_keep(&arena, &name, &error) && arena_keep(&arena, &value, &error));
    if (!fuzz_outcome(shape_set(&shape, &arena, name, value, &error), &error))
      return;
  }
  serve_table(sample_table(&arena), &shape, format);
}

FUZZ_TARGET("shapes", run)
