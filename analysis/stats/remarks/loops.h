// The rows of `loops`, for an analysis that joins them to something else.
#pragma once

#include "analysis/stats/finishing.h"
#include "analysis/stats/remarks/loop_events.h"

// The cells before these are those that name the loop in an event.
enum {
  LOOP_COPIES = EVENT_KIND,
  LOOP_VECTORIZED,
  LOOP_WIDTH,
  LOOP_INTERLEAVE,
  LOOP_HOTNESS,
  LOOP_REASONS,
  LOOP_ADVICE,
  LOOP_HOW,
  LOOP_PRAGMA_REFUSED,
  LOOP_USER_FILE,
  LOOP_USER_LINE,
  LOOP_ROW_SIZE
};

typedef bool LoopVisitor(void *context, const Value *row, Error *error);

// Reads the mapped rows, which are events. The finishing's settings must be a RemarkFilter.
MUST_CHECK bool loops_visit(Finishing *finishing, LoopVisitor *visit, void *context, Error *error);
