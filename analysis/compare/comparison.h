// Two tables in memory, with their rows paired.
#pragma once

#include "analysis/base/arena.h"
#include "analysis/compare/pairs.h"
#include "analysis/table/groups.h"
#include "analysis/table/row_file.h"
#include "analysis/table/schema.h"

// The columns of a comparison: those of both tables, and how each is treated. That follows from the
// role that the analysis declares for it, its type and its merge rule, and never from its name.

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

// Gives a stored column the role and the meaning that its analysis declares for it.
void column_take_role(Column *column, Schema declared);
// `declared` is the descriptor's schema. The tables may have more columns, which the data named.
MUST_CHECK bool columns_unite(const Schema tables[SIDE_COUNT], Schema declared, Columns *columns,
                              Arena *arena, Error *error);

typedef struct {
  Columns columns;
  // Rows of one key are merged. After the cells of `columns`, each has one that sums a hash of its
  // labels, since labels that differ merge to null.
  Groups sides[SIDE_COUNT];
  Pairs pairs;
  Arena arena;
} Comparison;

void comparison_free(Comparison *comparison);
MUST_CHECK bool comparison_read(Comparison *comparison, const Section sections[SIDE_COUNT],
                                Schema declared, Error *error);
MUST_CHECK bool comparison_pair(Comparison *comparison, Error *error);

// The row, or NULL for NO_PARTNER.
static inline const Value *comparison_row(const Comparison *comparison, Side side, size_t number) {
  return number == NO_PARTNER ? NULL : comparison->sides[side].rows.items[number];
}

// Whether a difference in this cell makes a row a changed one.
static inline bool comparison_counts(const Comparison *comparison, size_t cell) {
  const Columns *columns = &comparison->columns;
  return cell == columns->schema.count || columns->uses[cell] == USE_SUM ||
         columns->uses[cell] == USE_LEVEL || columns->uses[cell] == USE_LABEL;
}

// The ways to write a paired comparison. Each writes a table's schema and rows, and counts the
// rows.

// The keys, `change`, and NAME_base, NAME_head and NAME_delta for each value; the largest first.
MUST_CHECK bool difference_write(const Comparison *comparison, bool with_unchanged,
                                 RowWriter *writer, uint64_t *rows, Error *error);
// The JSON of llvm-remarkutil size-diff, as pieces in one text column.
MUST_CHECK bool size_diff_write(const Comparison *comparison, const char *const names[SIDE_COUNT],
                                RowWriter *writer, uint64_t *rows, Error *error);
