// The state of a request to /v1/gate. gate.c takes the request in, and gate_verdict.c answers it.
#pragma once

#include "daemon/jobs/gate_side.h"
#include "handlers/gate_report.h"
#include "handlers/idempotency.h"
#include "handlers/submission.h"

enum { SIDE_BASE, SIDE_HEAD, SIDE_COUNT };

typedef struct {
  GateParameters parameters;
  GateReport report;
  Submission submission;
  Idempotency idempotency;
  JobRecord posted; // The job that the request's build became, unless it has head=.
  json_t *wanted;   // What the rules need of each side: a job's request with no source.
  GateSide *sides[SIDE_COUNT];
  size_t side;     // The one that the steps are at.
  int64_t attempt; // See records_begin_gate.
} Gate;

// The step on the loop that follows once both sides are held.
Step gate_gather_evidence;
