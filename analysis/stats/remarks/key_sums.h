// The map step of remark_count and remark_keys: sums of remarks' arguments, by group and key.
// key_table.h turns them into the result.
#pragma once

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
extern const Column key_cell_columns[CELL_SIZE];

// SCOPED(key_sums_free) KeySums sums = {.cells.schema = SCHEMA_OF(key_cell_columns)};
typedef struct {
  Groups cells;
  int64_t remark_number;
  int64_t unlocated;
  // Only a key's first integer in a remark counts, so each key notes the last remark it served.
  Interner keys;
  ARRAY(int64_t) last_remark;
} KeySums;

void key_sums_free(KeySums *sums);

// The key under which key_sums_add_one counts.
#define COUNT_KEY "Count"

// Each takes one remark, and one KeySums uses only one of them. `group` is text, or null for a
// remark that lacks the location it needs.
MUST_CHECK bool key_sums_add_arguments(KeySums *sums, Value group, const KeyChoice *choice,
                                       const Remark *remark, Error *error);
MUST_CHECK bool key_sums_add_one(KeySums *sums, const Value *group, Error *error);

void key_sums_map(Mapping *mapping, const KeySums *sums);
