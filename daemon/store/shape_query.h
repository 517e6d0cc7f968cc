// Runs a shape's `where`, `rollup`, `sort` and paging, and keeps the page in a scratch row file.
#pragma once

#include "daemon/store/shape_sql.h"
#include "daemon/store/shape_stream.h"

typedef struct {
  Section section; // Its rows are on CHANNEL_ROWS, with no schema frame.
  Schema schema;   // The selected columns.
  uint64_t total_rows;
} QueryPage;

// The arena closes the scratch file. SQLite is done with when this returns.
MUST_CHECK bool shape_query(const TableSource *source, Selection selection, Arena *arena,
                            QueryPage *page, Error *error);
// How many of a table's rows are on the shape's page.
uint64_t shape_page_size(const Shape *shape, uint64_t total_rows);
