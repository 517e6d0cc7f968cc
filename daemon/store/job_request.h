// What a job is to do. It falls under the store's version; see docs/architecture.md.
#pragma once

#include "analysis/base/json.h"

typedef struct {
  const char *type;
  // For each parameter, an array of values: strings, or the extents of files and uploaded parts.
  json_t *arguments;
  bool is_optional; // A gate or a group added it, so it needs no input of its kind.
} RequestedAnalysis;

// It has either `uploads` or the rest. Paths are escaped bytes.
typedef struct {
  json_t *uploads; // An array of {name, offset, size} in the job's file of inputs.
  json_t *corpus_dir;
  json_t *given_as;        // The path as the client wrote it.
  int64_t unchanged_since; // Unless it is 0, a file with a later ctime fails the job.
} JobSource;

typedef struct {
  RequestedAnalysis *analyses;
  size_t analysis_count;
  JobSource source;
  json_t *filters; // An object, which only the plan task reads.
  json_t *labels;  // An object of strings.
  bool cache;
  bool verify;
  // These two are NULL unless the client gave a key.
  const char *idempotency_key;
  const char *fingerprint;
  // These are NULL unless a gate made the job. They tell a retry from another gate.
  struct {
    json_t *base;         // The REF, as escaped bytes.
    const char *rules;    // A hash.
    const char *base_job; // What the REF named at the time.
  } gate;

  // These are NULL and 0 unless the job was made with input=REF.
  const char *input;  // The job that the REF named.
  const char *origin; // The first job that had these inputs. Its verdict and time are this one's.
  int64_t origin_time;
  bool joins; // Its results count as those of `input`. No search finds it, and it goes with that
              // job.

  // Only a request from job_request_parse has these. Any other borrows all its members.
  json_t *document;
  _Atomic size_t holders;
} JobRequest;

// Optional members are left out, so a new one does not change the fingerprints in old stores.
MUST_CHECK json_t *job_request_to_json(const JobRequest *request, Error *error);
// It takes over `document`, which may be the NULL of a failure. The request never changes, so
// threads may share it; each holder releases it.
MUST_CHECK JobRequest *job_request_parse(json_t *document, Error *error);
// These two take NULL.
JobRequest *job_request_share(JobRequest *request);
void job_request_release(JobRequest **request);

// NULL if the type was not requested.
const RequestedAnalysis *request_analysis(const JobRequest *request, const char *type);
// Whether an argument is a file or an uploaded part, whose contents the request does not hold.
bool request_has_extents(const JobRequest *request);
