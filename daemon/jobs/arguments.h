// Gives each analysis its share of a job's parameters, checked against its description.
#pragma once

#include "analysis/base/json.h"

// The analysis's parameter that PARAMETER or TYPE.PARAMETER means, or NULL.
const json_t *parameter_addressed(const json_t *analysis, Text name);
// `given` maps names to arrays of values. The result has the same form, with defaults filled in.
MUST_CHECK json_t *arguments_bind(const json_t *analysis, const json_t *given, Error *error);

// A key with no value, as in `?partial`, turns the flag on.
MUST_CHECK bool parse_flag(const char *name, Text value, bool *flag, Error *error);
// `choices` are separated by commas.
MUST_CHECK bool check_choice(const char *name, const char *value, const char *choices,
                             Error *error);
