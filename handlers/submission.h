// Reads a job out of a request: parameters from the query and the body, and the uploaded inputs.
#pragma once

#include "daemon/jobs/admission.h"
#include "daemon/jobs/job_parameters.h"
#include "handlers/results.h"

// The parameters that /v1/gate has beside those of a job. A Text with no data has not been given.
typedef struct {
  Text base;
  Text head;
  Text rules;
} GateParameters;

typedef struct {
  JobParameters parameters;
  Download *download;   // Set where the route answers with the result, and so takes its parameters.
  GateParameters *gate; // Set where the route is the gate.
  NewJob new_job;
} Submission;

void submission_free(Submission *submission);
MUST_CHECK bool submission_read_query(Submission *submission, Request *request, Error *error);
// Completes `new_job`. It blocks, unless the body is raw.
MUST_CHECK bool submission_read_body(Submission *submission, Request *request, Error *error);
