// Takes a job in: finds its inputs, has a worker check its arguments, and stores it durably.
#pragma once

#include "daemon/options.h"
#include "daemon/store/record.h"

typedef struct {
  JobRequest request; // From job_parameters_request, so it has no source yet.
  // Exactly one of these three is set.
  json_t *uploads; // An array of {name, offset, size} in the spool.
  const char *corpus_dir;
  const char *input;
  bool joins; // Its results are to count as those of `input`.
  int spool;  // The uploaded inputs and parts, in a file with no name.
} NewJob;

// Whether admission_prepare_job will wait for a worker.
bool admission_needs_worker(const JobRequest *request);

// The functions below block, so they belong on a pool thread.

// Makes the record and stores the job's files. The caller inserts the record, or removes the files.
MUST_CHECK bool admission_prepare_job(const NewJob *new_job, const Options *options,
                                      JobRecord *record, Error *error);
// The same, and inserts the record. Once it returns true, the job outlives any crash.
MUST_CHECK bool admission_store_job(const NewJob *new_job, const Options *options,
                                    JobRecord *record, Error *error);
// Replaces the paths among the job's arguments with their extents, and has a worker check them all.
MUST_CHECK bool admission_check_arguments(const JobRecord *job, const Options *options,
                                          Error *error);
// Gives the job with this id a link to an earlier job's upload, if that has one.
MUST_CHECK bool admission_share_upload(const JobRecord *earlier, JobId id, Error *error);
// Sets the record's request to one for the earlier job's inputs, with its filters as defaults.
MUST_CHECK bool admission_request_again(const JobRecord *earlier, JobRequest request,
                                        JobRecord *record, Error *error);
// Fails as ERROR_DISK_FULL below --min-free-disk.
MUST_CHECK bool admission_check_disk(const Options *options, Error *error);
