// The columns that a table has after `rollup`.
#pragma once

#include "daemon/store/shape.h"

#include "analysis/table/schema.h"

typedef struct {
  Schema source;
  // The columns grouped by, then the ones that merge, then `rows`. With no rollup, it is `source`.
  Schema schema;
  size_t *origins; // Each column's number in `source`; source.count for the added `rows`.
} Rollup;

MUST_CHECK bool rollup_plan(Schema source, const Shape *shape, Arena *arena, Rollup *rollup,
                            Error *error);

// Whether the rollup adds `rows`, which is then the last column.
static inline bool rollup_counts_rows(const Rollup *rollup) {
  return rollup->schema.count > 0 &&
         rollup->origins[rollup->schema.count - 1] == rollup->source.count;
}
