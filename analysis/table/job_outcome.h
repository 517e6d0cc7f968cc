// What came of a job. The finish task writes it, the store keeps it, and the gate's judge reads it.
#pragma once

#include "analysis/base/protocol.h"

// A row file within the job's file of results.
typedef struct {
  uint64_t offset;
  uint64_t size;
  uint64_t rows;
} StoredTable;

typedef enum { RESULT_SUCCEEDED, RESULT_PARTIAL, RESULT_FAILED } ResultState;

// The members that are JSON go to clients as they are.
typedef struct {
  const char *type;
  ResultState state;
  StoredTable table;
  json_t *error;    // From json_of_error. NULL unless the result failed.
  json_t *failures; // The first rows of the error table that concern it, as objects.
  json_t *file; // The "name" and "media_type" of a file whose type depends on the data, or NULL.
} JobResult;

typedef struct {
  InputCounts inputs;
  uint64_t total_inputs;
  uint64_t skipped_inputs;
  json_t *warnings;
  json_t *error; // Set if the job failed as a whole. It then has no results and no error table.
  StoredTable errors;
  StoredTable input_table; // Its size is 0 if the job did not get that far, or is too old for one.
  JobResult *results;
  size_t result_count;

  // The finish task leaves these out, and the daemon adds them.
  const char *llvm_version;
  const char *made_by;   // See catalogue_maker. It is empty in the oldest stores.
  int64_t newest_change; // The latest ctime among the inputs, in nanoseconds.
  json_t *own_project;   // Escaped bytes, or NULL.

  // Only an outcome from job_outcome_parse has these. Any other borrows all its members.
  json_t *document;
  _Atomic size_t holders;
} JobOutcome;

MUST_CHECK json_t *job_outcome_to_json(const JobOutcome *outcome, Error *error);
// It takes over `document`, which may be the NULL of a failure. The outcome never changes, so
// threads may share it; each holder releases it.
MUST_CHECK JobOutcome *job_outcome_parse(json_t *document, Error *error);
// The next three take NULL, which stands for a job that has not ended.
JobOutcome *job_outcome_share(JobOutcome *outcome);
void job_outcome_release(JobOutcome **outcome);
// NULL if there is no result of this type.
const JobResult *job_outcome_result(const JobOutcome *outcome, Text type);

const char *result_state_name(ResultState state);
