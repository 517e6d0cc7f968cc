// Gathers a job's parameters, from wherever they come, and turns them into its stored request.
// It checks all that can be checked against the catalogue, and does no I/O.
#pragma once

#include "analysis/base/interner.h"
#include "daemon/store/job_request.h"

typedef struct {
  // Each parameter's values, in an array. A value is a string, or the extent of an uploaded part.
  json_t *given;
  Interner seen; // Each name with each of its strings.
  json_t *labels;
  // Optional, ending in NULL: the route's own parameters, to offer in place of a misspelt one.
  const char *const *other_names;
  bool no_default_type; // Without `type`, the request has no analyses.
} JobParameters;

void job_parameters_free(JobParameters *parameters);

// Whether a value of this parameter is split at commas.
bool job_parameters_takes_list(Text name);
// Whether an uploaded part of this name is an analysis's parameter, and not an input.
bool job_parameters_takes_part(Text name);

MUST_CHECK bool job_parameters_add(JobParameters *parameters, Text name, Text value, Error *error);
MUST_CHECK bool job_parameters_add_part(JobParameters *parameters, Text name, uint64_t offset,
                                        uint64_t size, Error *error);
// The value of a parameter that every job takes, or NULL.
const char *job_parameters_value(const JobParameters *parameters, const char *name);

// Fills in the request, but for its source. Its members live in the arena.
MUST_CHECK bool job_parameters_request(const JobParameters *parameters, Arena *arena,
                                       JobRequest *request, Error *error);
