// Runs a user's SELECT on jobs' results.
#pragma once

#include "analysis/table/table_requests.h"

// Writes the result to the empty file `output`, as a table with a TableSummary. `on_progress` is
// called while the tables are loaded, which takes as long as they are large, whatever the SQL.
MUST_CHECK bool statement_run(const StatementRequest *request, const char *scratch_directory,
                              void (*on_progress)(void), int output, Error *error);
