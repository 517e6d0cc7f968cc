// One result's totals over many jobs, as a table with a row for each job. Its columns are `job`,
// `time`, the labels, `rows`, and the totals that any of the jobs has.
#pragma once

#include "analysis/table/table_requests.h"

// Writes the page that the request's shape asks for, as query_run does. `*cache_growth` is the size
// of the totals that it added to the cache.
MUST_CHECK bool trend_run(const TrendRequest *request, const char *scratch_directory, int output,
                          uint64_t *cache_growth, Error *error);
