// A result of one of the two builds, in memory.
#pragma once

#include "analysis/base/array.h"
#include "analysis/base/json.h"
#include "analysis/table/schema.h"

#define NO_COLUMN SIZE_MAX

// A result that failed or is missing has no columns and no rows.
typedef struct {
  Schema schema;
  ARRAY(const Value *) rows;
  Arena arena;
} Table;

void table_free(Table *table);
// `build` is a side of the judge task: its job's "outcome", and the "path" of its results.
MUST_CHECK bool table_load(const json_t *build, const char *type, Table *table, Error *error);

size_t table_column(const Table *table, const char *name);
// The cell of the named column. If there is none, or it is null: null, empty text and 0.
Value table_cell(const Table *table, const Value *row, const char *name);
Text table_text(const Table *table, const Value *row, const char *name);
int64_t table_integer(const Table *table, const Value *row, const char *name);
