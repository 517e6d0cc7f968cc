// A job as it is stored.
#pragma once

#include "analysis/table/job_outcome.h"
#include "daemon/store/job_request.h"

enum { JOB_ID_LENGTH = 20 };

#define UNDECIDED "undecided"

typedef struct {
  char text[JOB_ID_LENGTH + 1];
} JobId;

typedef enum {
  JOB_QUEUED,
  JOB_RUNNING,
  JOB_SUCCEEDED,
  JOB_PARTIAL,
  JOB_FAILED,
  JOB_CANCELLED,
  JOB_STATE_COUNT
} JobState;

typedef struct {
  JobId id;
  JobState state;
  // Milliseconds since 1970; 0 for not yet.
  int64_t created_at;
  int64_t started_at;
  int64_t finished_at;
  bool pinned;
  bool auxiliary;   // It serves one gate. No search finds it, and retention leaves it alone.
  char verdict[16]; // Of its last gate, or UNDECIDED. Empty if it was never a gate's head.
  JobRequest *request;
  JobOutcome *outcome; // NULL until it has ended.
} JobRecord;

void record_free(JobRecord *record);
// The copy shares the request and the outcome.
JobRecord record_copy(const JobRecord *record);
// Why the whole job failed: its own cause, or else that of its first result. NULL if it has not.
json_t *record_failure(const JobRecord *job);
// The source for reading the job's inputs again: a corpus must still be as its first job saw it.
JobSource record_source_again(const JobRecord *job);

// When the job's inputs first came in.
static inline int64_t record_input_time(const JobRecord *job) {
  return job->request->origin ? job->request->origin_time : job->created_at;
}

static inline const char *record_origin(const JobRecord *job) {
  return job->request->origin ? job->request->origin : job->id.text;
}

static inline bool job_state_has_ended(JobState state) {
  return state > JOB_RUNNING;
}

const char *job_state_name(JobState state);
MUST_CHECK bool job_state_named(Text name, JobState *state, Error *error);
MUST_CHECK bool job_id_generate(JobId *id, Error *error);
// Text that is no id is ERROR_NOT_FOUND, so an id is always safe in a path.
MUST_CHECK bool job_id_parse(Text text, JobId *id, Error *error);
// One of a record's times in RFC 3339, or null for not yet. NULL when out of memory.
json_t *record_timestamp(int64_t milliseconds);
