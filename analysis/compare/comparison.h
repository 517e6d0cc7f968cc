// Two tables in memory, with their rows paired.
#pragma once

#include "analysis/compare/columns.h"
#include "analysis/table/groups.h"
#include "analysis/table/row_file.h"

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
