// Rows merged in memory by their key columns, in order of first appearance:
//
//   SCOPED(groups_free) Groups groups = {.schema = SCHEMA_OF(columns)};
#pragma once

#include "analysis/base/buffer.h"
#include "analysis/base/interner.h"
#include "analysis/table/schema.h"

typedef struct {
  Schema schema;
  ARRAY(Value *) rows; // They never move, and own their text.
  Value *latest;       // The row that groups_add last made or merged into.
  Interner keys;
  Buffer key;
  Arena arena;
} Groups;

// The schema stays, so rows can be added again.
void groups_free(Groups *groups);
// Copies the row, or merges it into the one with the same keys. A sum that overflows is an error.
MUST_CHECK bool groups_add(Groups *groups, const Value *row, Error *error);

// Orders `rows` by one column, largest first, and then by the keys. Add nothing after sorting.
void groups_sort_descending(Groups *groups, size_t column);
void groups_sort_by_keys(Groups *groups);
