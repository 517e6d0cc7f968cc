// The cursor's walk through the entries and blocks of a bitstream.
#include "analysis/read/bitstream.h"

#include "analysis/read/bitstream_abbreviation.h"
#include "analysis/read/bitstream_info.h"

#include <stdarg.h>
#include <stdio.h>

enum { TOP_LEVEL_ID_WIDTH = 2, MAX_ID_WIDTH = 32, MAX_OPEN_ABBREVIATIONS = 1 << 16 };

StreamType bitstream_type(Text stream) {
  if (text_starts_with(stream, TEXT("BC\xC0\xDE")))
    return STREAM_BITCODE;
  if (text_starts_with(stream, TEXT("RMRK")))
    return STREAM_REMARKS;
  if (text_starts_with(stream, TEXT("CPCH")))
    return STREAM_CLANG_AST;
  return text_starts_with(stream, TEXT("DIAG")) ? STREAM_CLANG_DIAGNOSTICS : STREAM_UNKNOWN;
}

void bitstream_open(Bitstream *cursor, Text stream, size_t begin, size_t end) {
  end = smaller(end, stream.size);
  cursor->type = bitstream_type(stream);
  cursor->bits = (Bits){stream.data, end, larger(begin, BITSTREAM_MAGIC_SIZE) * 8};
  cursor->block = (BitstreamBlock){.id_width = TOP_LEVEL_ID_WIDTH, .end = (uint64_t)end * 8};
  if (cursor->bits.position > cursor->block.end)
    bitstream_fail(cursor, "the stream is cut short before its first block");
}

void bitstream_free(Bitstream *cursor) {
  block_info_free(&cursor->info);
  array_free(&cursor->abbreviations);
  interner_free(&cursor->definitions);
  array_free(&cursor->compiled);
  array_free(&cursor->operands);
  arena_free(&cursor->arena);
}

bool bitstream_check(const Bitstream *cursor, Error *error) {
  return error_check(&cursor->error, error);
}

void bitstream_fail(Bitstream *cursor, const char *format, ...) {
  if (cursor->error.code)
    return;
  char cause[sizeof cursor->error.message / 2];
  va_list arguments;
  va_start(arguments, format);
  int size = vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  error_set(&cursor->error, ERROR_BAD_BITSTREAM, "at byte %ju: %s",
            (uintmax_t)cursor->entry_start / 8, size < 0 ? format : cause);
}

void bitstream_resume(Bitstream *cursor, size_t offset) {
  if (cursor->depth)
    cursor->block = cursor->enclosing[0];
  cursor->depth = 0;
  cursor->abbreviations.count = 0;
  cursor->bits.position = (uint64_t)offset * 8;
  cursor->error.code = ERROR_NONE;
}

static bool only_padding_is_left(const Bitstream *cursor) {
  for (size_t offset = cursor->entry_start / 8; offset < cursor->bits.size; offset++)
    if (cursor->bits.data[offset])
      return false;
  return true;
}

static void read_block_id(Bitstream *cursor) {
  uint64_t id = bits_variable(&cursor->bits, 8);
  if (id > UINT32_MAX)
    bitstream_fail(cursor, "a block's id is over 32 bits long");
  cursor->next_block_id = (uint32_t)id;
}

static void leave_block(Bitstream *cursor) {
  bits_align_to_word(&cursor->bits);
  if (cursor->bits.position != cursor->block.end)
    bitstream_fail(cursor, "block %u ends here, but its header says byte %ju", cursor->block.id,
                   (uintmax_t)cursor->block.end / 8);
  cursor->abbreviations.count = cursor->block.first_abbreviation;
  cursor->block = cursor->enclosing[--cursor->depth];
}

static void add_abbreviations(Bitstream *cursor, const Abbreviation *const *added, size_t count) {
  size_t before = cursor->abbreviations.count;
  if (before + count > MAX_OPEN_ABBREVIATIONS) {
    bitstream_fail(cursor, "over %d abbreviations are in use at once", MAX_OPEN_ABBREVIATIONS);
  } else if (count && ARRAY_RESERVE(&cursor->abbreviations, before + count, &cursor->error)) {
    memcpy((void *)(cursor->abbreviations.items + before), (const void *)added,
           count * sizeof *added);
    cursor->abbreviations.count += count;
  }
}

static void define_abbreviation(Bitstream *cursor) {
  const Abbreviation *abbreviation = abbreviation_read(cursor);
  if (abbreviation && cursor->block.id == BLOCK_INFO)
    block_info_take_abbreviation(cursor, abbreviation);
  else if (abbreviation)
    add_abbreviations(cursor, &abbreviation, 1);
}

static inline bool is_record_id(const Bitstream *cursor, uint32_t id) {
  // The ids below ID_UNABBREVIATED wrap around to large numbers.
  return (size_t)id - ID_UNABBREVIATED <=
         cursor->abbreviations.count - cursor->block.first_abbreviation;
}

// All the entries but ordinary records, out of line so that those stay cheap.
__attribute__((noinline)) static BitstreamEntry take_rare_entry(Bitstream *cursor, uint32_t id) {
  BitstreamEntry entry = ENTRY_STOP;
  if (cursor->error.code)
    return ENTRY_STOP;
  if (cursor->depth == 0 && id != ID_ENTER_BLOCK) {
    if (!only_padding_is_left(cursor))
      bitstream_fail(cursor, "the bytes after the last block are not a block");
    cursor->bits.position = cursor->block.end;
  } else if (cursor->bits.position > cursor->block.end) {
    bitstream_fail(cursor, "block %u has no end marker", cursor->block.id);
  } else if (id == ID_ENTER_BLOCK) {
    read_block_id(cursor);
    entry = ENTRY_BLOCK;
  } else if (id == ID_END_BLOCK) {
    leave_block(cursor);
    entry = ENTRY_BLOCK_END;
  } else if (id == ID_DEFINE_ABBREVIATION) {
    define_abbreviation(cursor);
    entry = ENTRY_ABBREVIATION;
  } else if (is_record_id(cursor, id)) {
    block_info_take_record(cursor);
    entry = ENTRY_RECORD;
  } else {
    bitstream_fail(cursor, "block %u has no abbreviation %u", cursor->block.id, id);
  }
  return cursor->error.code ? ENTRY_STOP : entry;
}

BitstreamEntry bitstream_next(Bitstream *cursor) {
  cursor->entry_start = cursor->bits.position;
  uint32_t id = bits_fixed(&cursor->bits, cursor->block.id_width);
  cursor->abbreviation_id = id;
  // The top level has the id of BLOCKINFO too.
  if (is_record_id(cursor, id) && cursor->block.id != BLOCK_INFO &&
      cursor->bits.position <= cursor->block.end && !cursor->error.code)
    return ENTRY_RECORD;
  return take_rare_entry(cursor, id);
}

static bool read_block_header(Bitstream *cursor, BitstreamBlock *block) {
  uint32_t id = cursor->next_block_id;
  uint64_t id_width = bits_variable(&cursor->bits, 4);
  bits_align_to_word(&cursor->bits);
  uint64_t words = bits_fixed(&cursor->bits, 32);
  uint64_t end = cursor->bits.position + words * 32;
  if (end > cursor->block.end && cursor->depth == 0)
    bitstream_fail(cursor, "the stream is cut short: block %u needs %ju bytes, and there are %zu",
                   id, (uintmax_t)end / 8, cursor->bits.size);
  else if (end > cursor->block.end)
    bitstream_fail(cursor, "block %u runs past the end of block %u", id, cursor->block.id);
  else if (id_width == 0 || id_width > MAX_ID_WIDTH)
    bitstream_fail(cursor, "block %u has abbreviation ids of %ju bits", id, (uintmax_t)id_width);
  *block = (BitstreamBlock){id, (unsigned)id_width, end, cursor->abbreviations.count};
  return !cursor->error.code;
}

void bitstream_enter_block(Bitstream *cursor) {
  if (cursor->depth == BITSTREAM_MAX_DEPTH)
    bitstream_fail(cursor, "blocks are nested over %d deep", BITSTREAM_MAX_DEPTH);
  BitstreamBlock block = {0};
  if (!read_block_header(cursor, &block))
    return;
  cursor->enclosing[cursor->depth++] = cursor->block;
  cursor->block = block;
  if (block.id == BLOCK_INFO)
    block_info_free(&cursor->info);
  const Inheritance *inheritance = block_info_inheritance(&cursor->info, block.id);
  if (inheritance)
    add_abbreviations(cursor, inheritance->abbreviations.items, inheritance->abbreviations.count);
}

static void jump_over_block(Bitstream *cursor) {
  BitstreamBlock block = {0};
  if (read_block_header(cursor, &block))
    cursor->bits.position = block.end;
}

void bitstream_skip_block(Bitstream *cursor) {
  if (cursor->next_block_id != BLOCK_INFO) {
    jump_over_block(cursor);
    return;
  }
  bitstream_enter_block(cursor);
  BitstreamEntry entry = ENTRY_STOP;
  while ((entry = bitstream_next(cursor)) != ENTRY_STOP && entry != ENTRY_BLOCK_END)
    if (entry == ENTRY_BLOCK)
      jump_over_block(cursor);
    else if (entry == ENTRY_RECORD)
      bitstream_skip_record(cursor);
}

void bitstream_borrow_block_info(Bitstream *cursor, Text other) {
  if (other.size == 0)
    return;
  bitstream_open(cursor, other, 0, other.size);
  while (bitstream_next(cursor) == ENTRY_BLOCK) {
    bool is_info = cursor->next_block_id == BLOCK_INFO;
    bitstream_skip_block(cursor);
    if (is_info)
      return;
  }
  bitstream_fail(cursor, "the stream has no BLOCKINFO block at its top level");
}
