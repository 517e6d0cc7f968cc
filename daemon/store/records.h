// The stored jobs. Only records_get, records_get_by_key, records_find_joined and records_epoch may
// run on the loop.
#pragma once

#include "analysis/base/array.h"
#include "daemon/store/record.h"

typedef ARRAY(JobId) JobIds;
typedef ARRAY(JobRecord) JobRecords;
void records_free(JobRecords *records);

typedef struct {
  uint32_t states;      // A bit for each JobState; 0 for all.
  const json_t *labels; // An object of the labels that a job must have, or NULL.
  bool only_baselines;  // Leaves out the jobs whose gate has not passed, and puts a copy in its
                        // origin's place.
  int64_t limit;        // Negative for none.
  int64_t offset;
} JobFilter;

#define STATE_BIT(state) ((uint32_t)1 << (state))

// A missing job is ERROR_NOT_FOUND.
MUST_CHECK bool records_get(JobId id, JobRecord *record, Error *error);
MUST_CHECK bool records_get_by_key(const char *idempotency_key, JobRecord *record, Error *error);
// For a failure on a job's files: makes it ERROR_NOT_FOUND if the job has just been deleted.
// It returns false.
bool records_fail_if_deleted(JobId id, Error *error);
// Newest first.
MUST_CHECK bool records_find(const JobFilter *filter, JobRecords *found, Error *error);
// The jobs that have joined this one, newest first.
MUST_CHECK bool records_find_joined(JobId id, JobRecords *found, Error *error);
// By record_input_time, oldest first, and not paged.
MUST_CHECK bool records_list_ids(const JobFilter *filter, JobIds *ids, Error *error);
MUST_CHECK bool records_count(const JobFilter *filter, int64_t *count, Error *error);

MUST_CHECK bool records_insert(const JobRecord *record, Error *error);
// Not synced to disk: a job that forgets that it has started simply starts again.
MUST_CHECK bool records_mark_started(JobId id, int64_t started_at, Error *error);
MUST_CHECK bool records_mark_ended(const JobRecord *record, Error *error);
MUST_CHECK bool records_pin(JobId id, bool pinned, Error *error);
MUST_CHECK bool records_delete(JobId id, Error *error);
// Deletes the job that ended first, of those with no pin that ended before this time.
MUST_CHECK bool records_delete_oldest(int64_t ended_before, JobId *id, bool *found, Error *error);
// Deletes an ended job that had joined one which is gone.
MUST_CHECK bool records_delete_orphan(JobId *id, bool *found, Error *error);
// It grows whenever a record changes.
int64_t records_change_count(void);

// A gate that has not ended.
typedef struct {
  JobId base; // The jobs that the REFs named. They may have been deleted since.
  JobId head;
  JobId base_auxiliary;
  JobId head_auxiliary;
  json_t *rules; // The document as escaped bytes, or NULL for the default rules.
} GateRecord;
typedef ARRAY(GateRecord) GateRecords;

// Stores the gate and its new jobs, which end with NULL, in one commit.
MUST_CHECK bool records_insert_gate(const GateRecord *gate, const JobRecord *const *jobs,
                                    Error *error);
// Oldest first.
MUST_CHECK bool records_list_gates(GateRecords *gates, Arena *arena, Error *error);
// Deletes the gate and its auxiliary jobs. The head gets the verdict, unless that is NULL or a gate
// that began later has given it one.
MUST_CHECK bool records_end_gate(const GateRecord *gate, const char *verdict, Error *error);

#define EPOCH_UNSETTLED UINT64_MAX
// No record has changed between two calls that give the same number, unless it is EPOCH_UNSETTLED.
uint64_t records_epoch(void);
