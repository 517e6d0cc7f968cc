// Writes a remark file in container version 1, with the blocks and abbreviations of LLVM 22.
#pragma once

#include "analysis/base/buffer.h"
#include "analysis/read/remark_bitstream_format.h"

enum { REMARK_RECORD_MAX_OPERANDS = 5 };

// Between two remarks, the caller may take the bytes of `out` and empty it. It also frees them.
typedef struct {
  Buffer out;
  uint64_t pending; // The bits that do not yet fill a word.
  unsigned pending_count;
  unsigned id_width; // Of the open block.
  size_t block_start;
} RemarkWriter;

// The magic number, BLOCKINFO and the first meta block.
void remark_writer_start(RemarkWriter *writer);

void remark_writer_begin_remark(RemarkWriter *writer);
// `code` is one of a remark block's, and says how many of the operands count.
void remark_writer_record(RemarkWriter *writer, unsigned code, const uint64_t *operands);
void remark_writer_end_remark(RemarkWriter *writer);

// The last meta block, with the string table. No string may hold a NUL.
MUST_CHECK bool remark_writer_end(RemarkWriter *writer, const Interner *strings, Error *error);
