// A shard's CHANNEL_OUTCOMES: the last row of each unit, which says what came of it.
#pragma once

#include "analysis/base/protocol.h"
#include "analysis/table/row_file.h"

// The hash is null for anything but IR that loaded. The key is null unless a coordinator may cache
// the unit's frames under it. OUTCOME_DIRECT says that the direct reader served the unit. Each row
// has a frame of its own.
enum {
  OUTCOME_CONTINUES,
  OUTCOME_HASH,
  OUTCOME_STATUSES,
  OUTCOME_KEY,
  OUTCOME_DIRECT,
  OUTCOME_WIDTH
};
extern const Schema outcome_schema;
// OUTCOME_STATUSES has a byte for each of the job's analyses. Of an input's pieces, the worst
// counts.
enum { UNIT_UNREAD, UNIT_CACHED, UNIT_SUCCEEDED, UNIT_FAILED };
// How an input with these statuses counts in the job.
InputCounts statuses_count(Text statuses, bool read_directly);

// Counts a shard's inputs as its map task did. It fails unless the whole shard is undamaged.
MUST_CHECK bool outcomes_count(Section shard, InputCounts *counts, Error *error);
