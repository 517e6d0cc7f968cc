// A reader of remark blocks that are whole and laid out as LLVM writes them, faster than the
// cursor. Whatever it accepts, the cursor reads alike.
#pragma once

#include "analysis/read/remark.h"
#include "analysis/read/remark_bitstream_format.h"

typedef struct {
  Text text;
  bool is_used;
} TableString;

typedef struct {
  ARRAY(TableString) strings;
  ARRAY(RemarkArgument) arguments; // Of the latest remark.
  bool has_usual_layouts;
  bool drops_arguments;      // They are only checked, and their strings are not marked as used.
  unsigned header_widths[3]; // Of the name, pass and function.
} RemarkTables;

// Looks at the abbreviations that the cursor's BLOCKINFO gives remark blocks.
void remark_quick_prepare(const Bitstream *cursor, RemarkTables *tables);

// Reads the block at `bits`, if its arguments fit the array. Gives the byte after it, or else 0.
size_t remark_quick_read(Bits bits, RemarkTables *tables, Remark *remark);
