// What instruction_count and annotation_count share: a row for each remark of one name, with the
// figure that it gives for its function.
#pragma once

#include "analysis/base/buffer.h"
#include "analysis/base/interner.h"
#include "analysis/stats/remarks/figures.h"
#include "analysis/table/schema.h"

// Numbers the repeats of something within one input, as when files were joined by `cat`. A large
// input is mapped in pieces, so only the finish step can do this.

typedef struct {
  Buffer origin;
  Buffer key;
  Interner keys;
  ARRAY(int64_t) counts;
} Repeats;

void repeats_free(Repeats *repeats);

// `row` starts with ORIGIN_COLUMNS. If it is of another input than the last row was, the counts
// start afresh and the result is true.
bool repeats_enter(Repeats *repeats, const Value *row);

// How often this input has had the pair of texts before. Either may be null.
MUST_CHECK bool repeats_count(Repeats *repeats, const Value pair[2], Value *earlier, Error *error);

// clang-format off
#define USE_DEBUG_LOC_PARAMETER                                                                    \
  {.name = "use_debug_loc", .kind = PARAMETER_FLAG,                                                \
   .help = "Add the column Source, and leave out remarks with no location"}

// The result's columns, less the last one, which is the figure.
#define FUNCTION_COUNT_KEYS                                                                        \
  COLUMN_AS(IDENTITY, GROUP, "Source", TEXT, KEY, "FILE:LINE:COLUMN of the function; only with use_debug_loc"),        \
  COLUMN_AS(IDENTITY, FUNCTION, "Function", SYMBOL, KEY,                                                                  \
         "The function. Repeats within one file have a row each, and files add up")
// clang-format on

enum { FUNCTION_COUNT_WIDTH = 3 };
extern const Column function_count_mapped_columns[ORIGIN_COLUMN_COUNT + FUNCTION_COUNT_WIDTH];

typedef struct {
  const char *remark_name;
  const char *figure_key;
  const char *wanted_type; // If set, only remarks whose argument `type` is this count.
  const Column *columns;   // FUNCTION_COUNT_KEYS and the figure.
  const char *if_empty;    // The warning.
} FunctionCounts;

// The body of an analysis's `prepare`, and its other two steps.
MUST_CHECK bool function_counts_prepare(FunctionCounts counts, const Arguments *arguments,
                                        Arena *arena, const void **prepared, Error *error);
MUST_CHECK bool function_counts_map(Mapping *mapping, Error *error);
MUST_CHECK bool function_counts_finish(Finishing *finishing, Error *error);
