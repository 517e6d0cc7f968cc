// What the first records and the top-level blocks of a stream tell, without a walk through it all.
#include "analysis/read/remark_bitstream_format.h"

enum { IDENTIFICATION_STRING = 1, IDENTIFICATION_EPOCH = 2 };
enum { MODULE_VERSION = 1, MODULE_TRIPLE = 2, MODULE_SOURCE_FILENAME = 16 };

// From this version on a stream's names are in a string table that is written last.
enum { MODULE_VERSION_WITH_TABLE = 2 };

static uint64_t operand(const BitstreamRecord *record, size_t index) {
  return index < record->count ? record->operands[index] : 0;
}

static bool note_record(Bitstream *cursor, Arena *arena, ModuleIdentity *identity, Error *error) {
  BitstreamRecord record = bitstream_read_record(cursor);
  bool in_module = cursor->block.id == BLOCK_MODULE;
  Text *text = NULL;
  if (!in_module && record.code == IDENTIFICATION_STRING)
    text = &identity->producer;
  else if (!in_module && record.code == IDENTIFICATION_EPOCH)
    identity->epoch = operand(&record, 0);
  else if (in_module && record.code == MODULE_VERSION)
    identity->version = operand(&record, 0);
  else if (in_module && record.code == MODULE_TRIPLE)
    text = &identity->triple;
  else if (in_module && record.code == MODULE_SOURCE_FILENAME)
    text = &identity->source_filename;
  return !text || bitstream_record_text(&record, 0, arena, text, error);
}

bool bitstream_identify(Text stream, size_t begin, size_t end, Arena *arena,
                        ModuleIdentity *identity, Error *error) {
  *identity =
      (ModuleIdentity){.producer = TEXT(""), .triple = TEXT(""), .source_filename = TEXT("")};
  SCOPED(bitstream_free) Bitstream cursor = {0};
  bitstream_open(&cursor, stream, begin, end);
  bool found_module = false;
  for (BitstreamEntry entry; (entry = bitstream_next(&cursor)) != ENTRY_STOP;) {
    uint32_t id = cursor.next_block_id;
    if (entry == ENTRY_RECORD && !note_record(&cursor, arena, identity, error))
      return false;
    if (found_module && (cursor.depth == 0 || (entry == ENTRY_BLOCK && id == BLOCK_FUNCTION) ||
                         (identity->triple.size && identity->source_filename.size)))
      break;
    if (entry != ENTRY_BLOCK)
      continue;
    if (cursor.depth == 0 && (id == BLOCK_IDENTIFICATION || id == BLOCK_MODULE)) {
      bitstream_enter_block(&cursor);
      found_module = id == BLOCK_MODULE;
    } else {
      bitstream_skip_block(&cursor);
    }
  }
  if (!found_module)
    bitstream_fail(&cursor, "the stream is cut short before its module");
  return bitstream_check(&cursor, error);
}

// The first record with `code` directly in the top-level block at byte `offset`, read with a new
// cursor. It is empty if there is none.
static BitstreamRecord find_record(Bitstream *cursor, Text stream, size_t offset, uint32_t code) {
  bitstream_open(cursor, stream, 0, stream.size);
  BitstreamEntry entry = ENTRY_STOP;
  while ((entry = bitstream_next(cursor)) != ENTRY_STOP && entry != ENTRY_BLOCK_END) {
    if (entry == ENTRY_BLOCK && cursor->entry_start == (uint64_t)offset * 8) {
      bitstream_enter_block(cursor);
    } else if (entry == ENTRY_BLOCK) {
      bitstream_skip_block(cursor);
    } else if (entry == ENTRY_RECORD) {
      BitstreamRecord record = bitstream_read_record(cursor);
      if (record.code == code)
        return record;
    }
  }
  return (BitstreamRecord){0};
}

// These two give the name of what should have followed the last block, or NULL.
static const char *missing_from_bitcode(Bitstream *cursor, Text stream) {
  const char *missing = "module";
  size_t module = 0; // Where the last one starts, if no string table follows it.
  while (bitstream_next(cursor) == ENTRY_BLOCK) {
    uint32_t id = cursor->next_block_id;
    missing = id == BLOCK_IDENTIFICATION ? "module" : NULL;
    if (id == BLOCK_MODULE || id == BLOCK_STRING_TABLE)
      module = id == BLOCK_MODULE ? cursor->entry_start / 8 : 0;
    bitstream_skip_block(cursor);
  }
  if (missing || !module)
    return missing;
  SCOPED(bitstream_free) Bitstream finder = {0};
  BitstreamRecord version = find_record(&finder, stream, module, MODULE_VERSION);
  return operand(&version, 0) >= MODULE_VERSION_WITH_TABLE ? "string table" : NULL;
}

static const char *missing_from_remarks(Bitstream *cursor, Text stream) {
  size_t first_meta = 0;
  bool ends_with_table = false;
  while (bitstream_next(cursor) == ENTRY_BLOCK) {
    bool is_meta = cursor->next_block_id == BLOCK_REMARK_META;
    ends_with_table = is_meta && first_meta;
    if (is_meta && !first_meta)
      first_meta = cursor->entry_start / 8;
    bitstream_skip_block(cursor);
  }
  if (!first_meta)
    return "metadata";
  SCOPED(bitstream_free) Bitstream finder = {0};
  BitstreamRecord container = find_record(&finder, stream, first_meta, RECORD_CONTAINER);
  bool needs_table =
      operand(&container, 0) == CONTAINER_VERSION_1 && operand(&container, 1) == CONTAINER_REMARKS;
  return needs_table && !ends_with_table ? "string table" : NULL;
}

bool bitstream_check_ending(Text stream, size_t begin, Error *error) {
  SCOPED(bitstream_free) Bitstream cursor = {0};
  bitstream_open(&cursor, stream, begin, stream.size);
  const char *missing = NULL;
  if (cursor.type == STREAM_BITCODE)
    missing = missing_from_bitcode(&cursor, stream);
  else if (cursor.type == STREAM_REMARKS)
    missing = missing_from_remarks(&cursor, stream);
  else if (bitstream_next(&cursor) == ENTRY_STOP)
    missing = "first block";
  if (missing)
    bitstream_fail(&cursor, "the stream is cut short before its %s", missing);
  return bitstream_check(&cursor, error);
}
