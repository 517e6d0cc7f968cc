// The finish step of remark_count and remark_keys: turns the cells of key_sums.h into a table with
// a row for each group and a column for each key.
#pragma once

#include "analysis/stats/finishing.h"
#include "analysis/stats/remarks/key_sums.h"

typedef struct {
  // The first column. Without it, the cells are of one group, and the table always has its row.
  const Column *group_column;
  bool sorts_rows;       // By their groups, and not in order of first appearance.
  const char *first_key; // Optional: a key that has a column even if there are no cells.
  const KeyChoice *choice;
} KeyLayout;

// The keys are in order of first appearance, after the given ones if those are sure of a column.
// It warns of each of the choice's matchers that found nothing.
MUST_CHECK bool finish_key_table(Finishing *finishing, KeyLayout layout, Error *error);
