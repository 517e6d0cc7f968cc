// The map step of remark_count and remark_keys: sums of remarks' arguments, by group and key.
// finish_key_table turns them into the result.
#pragma once

#include "analysis/stats/finishing.h"
#include "analysis/stats/mapping.h"
#include "analysis/stats/remarks/filter.h"
#include "analysis/table/groups.h"

// The keys to sum. With no matchers, it is all that have an integer value.
typedef struct {
  const char *text_parameter;
  const char *pattern_parameter;
  // Set where each given key, and each key that a pattern matches, has a column even if no value
  // of it is an integer.
  bool keeps_empty_columns;
  Matcher *matchers; // The texts come before the patterns.
  size_t count;
} KeyChoice;

// Fills in the matchers from the two parameters that `choice` names.
MUST_CHECK bool key_choice_prepare(const Arguments *arguments, Arena *arena, KeyChoice *choice,
                                   Error *error);

// A mapped row is one cell of the result. With a null group it only claims its column, and with a
// null key only its row. Values span both the signed and the unsigned 64-bit range, so each is
// summed as high * 2^32 + low: whether a sum fits then does not depend on the order of the inputs.
enum { CELL_GROUP, CELL_KEY, CELL_HIGH, CELL_LOW, CELL_SIZE };
extern const Column key_cell_columns[ORIGIN_COLUMN_COUNT + CELL_SIZE];

// What a row of the result stands for.
typedef enum { BY_SOURCE, BY_FUNCTION, BY_FUNCTION_WITH_LOCATION, BY_TOTAL } Grouping;

// The settings of both analyses.
typedef struct {
  RemarkFilter filter;
  KeyChoice keys;
  Grouping grouping;
  bool per_module;
  Text total_name;     // The one group of BY_TOTAL.
  bool counts_remarks; // The one key is then COUNT_KEY, and `keys` is not used.
} KeySettings;

#define COUNT_KEY "Count"

MUST_CHECK bool key_sums_map(Mapping *mapping, Error *error);

// The finish step of remark_count and remark_keys: turns the cells of key_sums.h into a table with
// a row for each group and a column for each key.

typedef struct {
  // The first column. Without it, the cells are of one group, and the table always has its row.
  const Column *group_column;
  bool sorts_rows;       // By their groups, and not in order of first appearance.
  const char *first_key; // Optional: a key that has a column even if there are no cells.
  const KeyChoice *choice;
  bool per_module; // Each input has rows of its own, which start with ORIGIN_COLUMNS.
} KeyLayout;

// The keys are in order of first appearance, after the given ones if those are sure of a column.
// It warns of each of the choice's matchers that found nothing.
MUST_CHECK bool finish_key_table(Finishing *finishing, KeyLayout layout, Error *error);
