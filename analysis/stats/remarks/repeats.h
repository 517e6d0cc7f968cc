// Numbers the repeats of something within one input, as when files were joined by `cat`. A large
// input is mapped in pieces, so only the finish step can do this.
#pragma once

#include "analysis/base/buffer.h"
#include "analysis/base/interner.h"
#include "analysis/table/schema.h"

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
