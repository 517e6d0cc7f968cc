// A trend's columns: `job`, `time`, the labels, `rows`, and the totals that any of its jobs has.
#pragma once

#include "analysis/base/interner.h"
#include "analysis/base/json.h"
#include "analysis/table/schema.h"

enum { TREND_JOB, TREND_TIME, TREND_FIRST_LABEL };

typedef struct {
  Interner labels;
  Interner total_names;
  ARRAY(Column) totals; // Under the numbers of their names.
} TrendColumns;

void trend_columns_free(TrendColumns *columns);
// Whether the name is that of a column about the job, and not of one from its result.
bool trend_owns_column(Text name);
MUST_CHECK bool trend_columns_add(TrendColumns *columns, json_t *labels, Schema totals,
                                  Error *error);
// Once every job has been added. It borrows from `columns`.
MUST_CHECK bool trend_columns_schema(const TrendColumns *columns, Arena *arena, Schema *schema,
                                     Error *error);
// Fills all of a row but its job and time.
void trend_columns_fill(const TrendColumns *columns, const json_t *labels, Schema totals,
                        const Value *values, Value *row);
