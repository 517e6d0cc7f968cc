// The parts of the OpenAPI document that come from the catalogues of analyses and of errors.
#pragma once

#include "analysis/base/json.h"

// Adds the schemas AnalysisName and ErrorCode, and the group of parameters "analyses".
MUST_CHECK bool openapi_add_catalogues(json_t *schemas, json_t *groups, Error *error);
