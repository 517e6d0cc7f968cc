// For tables of the figures that certain remarks carry in their arguments.
#pragma once

#include "analysis/base/buffer.h"
#include "analysis/stats/remarks/walk.h"

// Ends the warning that a table of machine code's figures is empty.
#define FROM_CODE_GENERATION                                                                       \
  "which come from generating machine code; with LTO, the linker does that"

// Decimal digits, of any number, with or without a minus sign.
bool figure_is_integer(Text text);

// The first argument with this key, or NULL.
const RemarkArgument *figure_find(const Remark *remark, const char *key);

// A figure that is missing or is no integer is ERROR_BAD_REMARKS. A huge one is ERROR_OVERFLOW.
MUST_CHECK bool figure_parse(const Remark *remark, const RemarkArgument *argument, Value *figure,
                             Error *error);
MUST_CHECK bool figure_read(const Remark *remark, const char *key, Value *figure, Error *error);

// Replaces the contents of `text` with "FILE:LINE:COLUMN".
MUST_CHECK bool figure_print_location(RemarkLocation location, Buffer *text, Error *error);

// remarks_walk, but ERROR_BAD_REMARKS from `visit` is damage, and the walk goes on after it.
MUST_CHECK bool figures_walk(Mapping *mapping, const RemarkFilter *filter, RemarkVisitor *visit,
                             void *context, Error *error);
