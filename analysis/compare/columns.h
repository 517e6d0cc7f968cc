// The columns of a comparison: those of both tables, and how each is treated. That follows from the
// role that the analysis declares for it, its type and its merge rule, and never from its name.
#pragma once

#include "analysis/base/arena.h"
#include "analysis/compare/pairs.h"
#include "analysis/table/schema.h"

typedef enum {
  // The keys, which pair the rows.
  USE_LOCATION, // It says which function or line a row is about, and may differ in a pair.
  USE_KEY,      // Any other identity.
  // The values.
  USE_SUM,         // Its differences add up, with a missing value as 0.
  USE_LEVEL,       // Any other whole number.
  USE_RATIO,       // It moves when other rows do, so it makes no row a changed one.
  USE_LABEL,       // Text or a flag: it can change, but has no difference.
  USE_EXPLANATION, // It is only shown.
} ColumnUse;

#define NO_COLUMN SIZE_MAX

typedef struct {
  Schema schema;
  ColumnUse *uses;
  size_t locating[MEANS_COUNT]; // The USE_LOCATION column that has each meaning, or NO_COLUMN.
  size_t *source[SIDE_COUNT];   // For each column, its index in that side's table, or NO_COLUMN.
  size_t row_count;             // The column added to count the rows of a table with no sums.
  bool has_hashes;              // Some column has MEANS_HASH.
} Columns;

// `declared` is the descriptor's schema. The tables may have more columns, which the data named.
MUST_CHECK bool columns_unite(const Schema tables[SIDE_COUNT], Schema declared, Columns *columns,
                              Arena *arena, Error *error);
