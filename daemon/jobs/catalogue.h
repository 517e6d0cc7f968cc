// The analyses, as a worker described them at start. It never changes, so any thread may read it.
#pragma once

#include "analysis/base/json.h"
#include "daemon/options.h"

// A worker's description, which also shows that workers run. It blocks.
MUST_CHECK json_t *catalogue_ask(const Options *options, Error *error);
MUST_CHECK bool catalogue_load(const Options *options, Error *error);
void catalogue_free(void);

json_t *catalogue_analyses(void);
const char *catalogue_llvm_version(void);
// The type of a job that names none.
const char *catalogue_default_type(void);
// The names that `type` takes for several analyses, each with an array of theirs.
json_t *catalogue_groups(void);
json_t *catalogue_group(Text name); // NULL if there is none.
// Differs between workers that might answer differently.
uint64_t catalogue_fingerprint(void);
// The release and that fingerprint. Results with the same maker can stand in for each other.
const char *catalogue_maker(void);

// An unknown name is ERROR_UNKNOWN_TYPE, and the message offers the nearest one.
MUST_CHECK const json_t *catalogue_find(Text name, Error *error);
// NULL if the analysis does not take it.
const json_t *analysis_parameter(const json_t *analysis, Text name);
bool parameter_is(const json_t *parameter, const char *kind);
