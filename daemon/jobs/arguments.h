// Binds parameters to an analysis, whether they come from a request or from a gate's rules.
#pragma once

#include "analysis/base/json.h"

// The analysis's parameter that PARAMETER or TYPE.PARAMETER means, or NULL.
const json_t *parameter_addressed(const json_t *analysis, Text name);
bool parameter_takes_many(const json_t *parameter);
// `given` maps names to arrays of values, and may hold other analyses' too. The result has the same
// form, with this analysis's alone, checked, and with the defaults filled in.
MUST_CHECK json_t *arguments_bind(const json_t *analysis, const json_t *given, Error *error);

// A key with no value, as in `?partial`, turns the flag on.
MUST_CHECK bool parse_flag(const char *name, Text value, bool *flag, Error *error);
// `choices` are separated by commas.
MUST_CHECK bool check_choice(const char *name, const char *value, const char *choices,
                             Error *error);
