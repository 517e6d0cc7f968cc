// One side of a gate, from the job that its REF names to the results that the rules read.
//
// The job may be deleted or expire meanwhile, so the side holds links to its files, under an id
// that is no job's. If its results do not serve, an auxiliary job makes them from its inputs.
// Both go with the side, or else at the next start.
#pragma once

#include "daemon/exec/offload.h"
#include "daemon/jobs/scheduler.h"

typedef struct {
  JobWatch watch; // First, so that the watch is the side.
  JobId id;       // Of the job that the REF names.
  JobRecord held; // That job, under the id of the links.
  bool holds_results;
  JobRecord auxiliary; // Its `request` is NULL if there is none.
  Offload removal;
} GateSide;

// On the loop. It takes NULL. What the side holds is removed in the background.
void gate_side_release(GateSide **side);

// The rest block.

// Makes `*side`, which must be released even after a failure.
MUST_CHECK bool gate_side_hold(const JobRecord *job, GateSide **side, Error *error);
// For a job that was still running when it was held. It fails if the job was cancelled or deleted.
MUST_CHECK bool gate_side_catch_up(GateSide *side, Error *error);
// `wanted` is a request with no source. Unless the held results answer it, this stores the
// auxiliary job, which the caller must start.
MUST_CHECK bool gate_side_provide(GateSide *side, const json_t *wanted, const Options *options,
                                  Error *error);
// Once the auxiliary job, if any, has ended: the job whose results are to be judged. A fault of the
// build is left to the verdict; any other, such as a changed corpus, is an error.
MUST_CHECK const JobRecord *gate_side_evidence(GateSide *side, Error *error);
