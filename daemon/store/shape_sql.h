// A shape's `where`, `rollup` and `sort`, as one SQL statement.
#pragma once

#include "daemon/store/query_engine.h"
#include "daemon/store/shape_rollup.h"

#define SHAPE_SQL_TABLE "source"

typedef struct {
  const Shape *shape;
  const Rollup *rollup;
  const size_t *selected; // The columns to give, by their numbers in the rollup's schema.
  size_t selected_count;
} Selection;

// The statement reads SHAPE_SQL_TABLE. It gives the rows in order, from the first up to at least
// the page's last. When it is done, the engine's tally is the count before paging.
MUST_CHECK sqlite3_stmt *shape_sql_prepare(QueryEngine *engine, Selection selection, Arena *arena,
                                           Error *error);
