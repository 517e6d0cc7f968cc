// What each of the loop vectorizer's remarks means. This is the map step of `loops`.
//
// For each copy of a loop, the vectorizer writes any number of reasons, each located at the
// instruction to blame, and then one decision, located at the loop.
#pragma once

#include "analysis/stats/mapping.h"
#include "analysis/stats/remarks/figures.h"
#include "analysis/stats/remarks/filter.h"

typedef enum {
  DECISION_VECTORIZED,
  DECISION_INTERLEAVED, // Unrolled, but still scalar.
  DECISION_REFUSED,
  DECISION_SKIPPED, // A pragma forbids it, or an earlier run has vectorized it: LLVM says not
                    // which.
  // The events that are no decision.
  EVENT_OF_REASON,
  EVENT_OF_MACHINE_CODE,   // The input tells of code generation, so no optimizer ran after it.
  EVENT_OF_REFUSED_PRAGMA, // At the loop, which need not be innermost.
  EVENT_OF_UNROLLING,      // At a loop that was unrolled until nothing of it was left.
  EVENT_OF_SLP,            // At straight code that was vectorized.
  EVENT_OF_IDIOM,          // At a store that became a call of memset or the like.
  EVENT_OF_DELETION,       // At a loop that had nothing left to do.
  // At a loop in a library's code. The user's own file is in EVENT_REASON, and the line in
  // EVENT_WIDTH.
  EVENT_OF_USE,
  FIRST_FOREIGN_EVENT, // From here on they are another analysis's, and `loops` passes over them.
} LoopEvent;
enum { DECISION_COUNT = EVENT_OF_REASON };

// The cells of a mapped row. Those before EVENT_KIND name a loop.
enum {
  EVENT_PROJECT,
  EVENT_MODULE,
  EVENT_FUNCTION,
  EVENT_FILE,
  EVENT_LINE,
  EVENT_COLUMN,
  EVENT_KIND,
  EVENT_WIDTH,
  EVENT_INTERLEAVE,
  EVENT_HOTNESS,
  EVENT_NAME,
  EVENT_REASON, // Empty if it has none. Some decisions carry their own.
  EVENT_SIZE
};
extern const Column loop_event_columns[EVENT_SIZE];

// `also` is optional. It sees each remark too, with the mapping as its context.
MUST_CHECK bool loop_events_map(Mapping *mapping, const RemarkFilter *filter, RemarkVisitor *also,
                                Error *error);
// For an object or a module of bitcode: it gives only EVENT_OF_USE.
void loop_uses_map(Mapping *mapping);
