// The columns of a comparison: those of both tables, and what each means for it. The meaning comes
// from a column's type, merge rule and name, and never from the analysis.
#pragma once

#include "analysis/base/arena.h"
#include "analysis/compare/pairs.h"
#include "analysis/table/schema.h"

typedef enum {
  // Keys. At most one column has each of the roles before ROLE_KEY.
  ROLE_PROJECT,
  ROLE_MODULE,
  ROLE_FILE,
  ROLE_FUNCTION,
  ROLE_LINE,
  ROLE_COLUMN,
  ROLE_SITE,
  ROLE_KEY,
  // Values.
  ROLE_SUM,     // Its differences add up, with a missing value as 0.
  ROLE_LEVEL,   // Any other whole number.
  ROLE_RATIO,   // It moves when other rows do, so it makes no row a changed one.
  ROLE_LABEL,   // Text or a flag: it can change, but has no difference.
  ROLE_COMMENT, // It tells where or why, and is only shown.
} Role;

#define NO_COLUMN SIZE_MAX

typedef struct {
  Schema schema;
  Role *roles;
  size_t with_role[ROLE_KEY]; // Or NO_COLUMN.
  size_t *source[SIDE_COUNT]; // For each column, its place in that side's table, or NO_COLUMN.
  size_t row_count;           // The column added to count the rows of a table with no sums, if so.
} Columns;

MUST_CHECK bool columns_unite(const Schema tables[SIDE_COUNT], Columns *columns, Arena *arena,
                              Error *error);
// Whether a column holds hashes of IR, which each LLVM version computes differently.
bool columns_have_hashes(const Columns *columns);
