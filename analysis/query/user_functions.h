// The functions that a user's SQL has beside SQLite's: median, quantile, stddev, regexp, demangle.
#pragma once

#include "analysis/query/engine.h"

MUST_CHECK bool user_functions_add(QueryEngine *engine, Error *error);
