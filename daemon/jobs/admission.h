// Takes a job in: finds its inputs, has a worker check its arguments, and stores it durably.
#pragma once

#include "daemon/options.h"
#include "daemon/store/record.h"

typedef struct {
  json_t *request; // From job_parameters_request. It gains its "source".
  // Exactly one of these four is set.
  json_t *uploads; // An array of {name, offset, size} in the spool.
  const char *corpus_dir;
  const char *input;
  const JobRecord *auxiliary_to; // The job is an auxiliary one, on this one's inputs.
  int spool;                     // The uploaded inputs and parts, in a file with no name.
  const JobId *gate_base;        // Set for a gate's head, whose request has a "gate".
} NewJob;

// It blocks, so it belongs on a pool thread. Once it returns true, the job outlives any crash.
MUST_CHECK bool admission_store_job(const NewJob *new_job, const Options *options,
                                    JobRecord *record, Error *error);
// Whether admission_store_job will wait for a worker.
bool admission_needs_worker(const json_t *request);
// Fails as ERROR_DISK_FULL below --min-free-disk. It blocks.
MUST_CHECK bool admission_check_disk(const Options *options, Error *error);
