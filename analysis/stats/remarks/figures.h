// For tables of the figures that certain remarks carry in their arguments.
#pragma once

#include "analysis/base/buffer.h"
#include "analysis/read/remark.h"
#include "analysis/stats/remarks/walk.h"
#include "analysis/table/schema.h"

// The cells that tables of single remarks have in common.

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

// Ends the warning that a table of machine code's figures is empty.
#define FROM_CODE_GENERATION                                                                       \
  "which come from generating machine code; with LTO, the linker does that"

// Decimal digits, of any number, with or without a minus sign.
bool figure_is_integer(Text text);

// The first argument with this key, or NULL.
const RemarkArgument *figure_find(const Remark *remark, const char *key);

// Why the inliner refused a call. `caller` is that argument, or NULL. The text may be in `buffer`.
Text inliner_reason(const Remark *remark, const RemarkArgument *caller, Buffer *buffer);

// A figure that is missing or is no integer is ERROR_BAD_REMARKS. A huge one is ERROR_OVERFLOW.
MUST_CHECK bool figure_parse(const Remark *remark, const RemarkArgument *argument, Value *figure,
                             Error *error);
MUST_CHECK bool figure_read(const Remark *remark, const char *key, Value *figure, Error *error);

// Replaces the contents of `text` with "FILE:LINE:COLUMN".
MUST_CHECK bool figure_print_location(RemarkLocation location, Buffer *text, Error *error);

// remarks_walk, but ERROR_BAD_REMARKS from `visit` is damage, and the walk goes on after it.
MUST_CHECK bool figures_walk(Mapping *mapping, const RemarkFilter *filter, RemarkVisitor *visit,
                             void *context, Error *error);
