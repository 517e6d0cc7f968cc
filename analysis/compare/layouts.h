// The ways to write a paired comparison. Each writes a table's schema and rows, and counts the
// rows.
#pragma once

#include "analysis/compare/comparison.h"

// The keys, `change`, and NAME_base, NAME_head and NAME_delta for each value; the largest first.
MUST_CHECK bool difference_write(const Comparison *comparison, bool with_unchanged,
                                 RowWriter *writer, uint64_t *rows, Error *error);
// The JSON of llvm-remarkutil size-diff, as pieces in one text column.
MUST_CHECK bool size_diff_write(const Comparison *comparison, const char *const names[SIDE_COUNT],
                                RowWriter *writer, uint64_t *rows, Error *error);
