// A shape's `where`, `rollup` and `sort`, as one SQL statement.
#pragma once

#include "analysis/query/engine.h"
#include "analysis/table/shape.h"

#define SQL_TABLE "source"

// The columns that a table has after `rollup`.
typedef struct {
  Schema source;
  // The columns grouped by, then the ones that merge, then `rows`. With no rollup, it is `source`.
  Schema schema;
  size_t *origins; // Each column's number in `source`; source.count for the added `rows`.
} Rollup;

MUST_CHECK bool rollup_plan(Schema source, const Shape *shape, Arena *arena, Rollup *rollup,
                            Error *error);

typedef struct {
  const Shape *shape;
  const Rollup *rollup;
  const size_t *selected; // The columns to give, by their numbers in the rollup's schema.
  size_t selected_count;
} Selection;

// The statement reads SQL_TABLE. It gives the rows in order, from the first up to at least
// the page's last. When it is done, the engine's tally is the count before paging.
MUST_CHECK sqlite3_stmt *sql_prepare(QueryEngine *engine, Selection selection, Arena *arena,
                                     Error *error);
