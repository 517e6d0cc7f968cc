// The analyses that a gate's rules need of each build.
#pragma once

#include "daemon/options.h"
#include "daemon/store/job_request.h"

// Asks a worker, so it blocks. `rules` is the document as escaped bytes, or NULL for the default
// rules, and a mistake in it is ERROR_BAD_PARAMETER. `needs` becomes a request with no source and
// no labels, whose filters and flags are those of `given`. It lives in the arena.
MUST_CHECK bool needs_find(json_t *rules, const JobRequest *given, const Options *options,
                           Arena *arena, JobRequest *needs, Error *error);
// Adds to a request the analyses that it does not have already.
MUST_CHECK bool needs_add_to(const JobRequest *needs, Arena *arena, JobRequest *request,
                             Error *error);
// Whether a job with this request gives the tables that are needed.
bool needs_are_met(const JobRequest *needs, const JobRequest *request);
