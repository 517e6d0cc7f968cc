// Applies a shape to a table: `demangle`, `where`, `rollup`, `sort`, paging, `names` and `columns`.
#pragma once

#include "analysis/table/table_requests.h"

// Writes the page to the empty file `output`, as a table with a TableSummary.
MUST_CHECK bool query_run(const TableSource *table, const Shape *shape,
                          const char *scratch_directory, int output, Error *error);
