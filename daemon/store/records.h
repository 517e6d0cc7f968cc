// The stored jobs. Only records_get may run on the event loop.
#pragma once

#include "analysis/base/array.h"
#include "daemon/store/record.h"

typedef ARRAY(JobRecord) JobRecords;
void records_free(JobRecords *records);

typedef struct {
  uint32_t states;      // A bit for each JobState; 0 for all.
  const json_t *labels; // An object of the labels that a job must have, or NULL.
  int64_t limit;        // Negative for none.
  int64_t offset;
} JobFilter;

#define STATE_BIT(state) ((uint32_t)1 << (state))

// A missing job is ERROR_NOT_FOUND.
MUST_CHECK bool records_get(JobId id, JobRecord *record, Error *error);
// Newest first.
MUST_CHECK bool records_find(const JobFilter *filter, JobRecords *found, Error *error);
MUST_CHECK bool records_count(const JobFilter *filter, int64_t *count, Error *error);

MUST_CHECK bool records_insert(const JobRecord *record, Error *error);
// Not synced to disk: a job that forgets that it has started simply starts again.
MUST_CHECK bool records_mark_started(JobId id, int64_t started_at, Error *error);
MUST_CHECK bool records_mark_ended(const JobRecord *record, Error *error);
MUST_CHECK bool records_pin(JobId id, bool pinned, Error *error);
MUST_CHECK bool records_delete(JobId id, Error *error);
