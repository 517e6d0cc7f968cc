// The binary form of a row. Each value is a LEB128 number: a zigzag integer, the bits of a real, or
// the size of the text that follows. Null is 0x80 0x00, a padded zero that no number is written as.
#pragma once

#include "analysis/base/buffer.h"
#include "analysis/table/schema.h"

void value_encode(Buffer *buffer, ColumnType type, const Value *value);
void row_encode(Buffer *buffer, Schema schema, const Value *row);
// Takes one row off `bytes`. Its text points into them. False if they hold no whole row.
MUST_CHECK bool row_decode(Text *bytes, Schema schema, Value *row);
