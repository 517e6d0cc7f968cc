// The cells that tables of single remarks have in common.
#pragma once

#include "analysis/base/buffer.h"
#include "analysis/read/remark.h"
#include "analysis/table/schema.h"

// clang-format off
#define LOCATION_COLUMNS(subject)                                                                     \
  COLUMN_AS(IDENTITY, FILE, "file", TEXT, KEY, "The source file of " subject "; null without debug info"),            \
  COLUMN_AS(POSITION, LINE, "line", UNSIGNED, KEY, "Its line; 0 where the optimizer has lost it"),                    \
  COLUMN_AS(POSITION, COLUMN, "column", UNSIGNED, KEY, "Its column")
// clang-format on

// Fills in the LOCATION_COLUMNS.
void location_cells(const RemarkLocation *location, Value *cells);
Value remark_hotness(const Remark *remark);
// Replaces the buffer's contents with the sentence that the compiler would have printed.
MUST_CHECK bool remark_message(const Remark *remark, Buffer *message, Error *error);
// Replaces the buffer's contents with the identity of the key columns among these cells.
MUST_CHECK bool cells_to_key(const Column *columns, const Value *cells, size_t count, Buffer *key,
                             Error *error);
