#include "analysis/read/remark_container.h"

#include <inttypes.h>

// A top-level block starts at a word, with a word of ids and a word that counts its further words.
enum { WORD = 4, BLOCK_HEADER = 2 * WORD };

static bool check(const Bitstream *cursor, Error *error) {
  if (bitstream_check(cursor, error))
    return true;
  if (error->code == ERROR_BAD_BITSTREAM)
    error->code = ERROR_BAD_REMARKS;
  return false;
}

static void read_meta_record(Bitstream *cursor, RemarkMeta *meta) {
  BitstreamRecord record = bitstream_read_record(cursor);
  if (record.code == RECORD_CONTAINER && record.count == 2) {
    meta->has_container = true;
    meta->version = record.operands[0];
    meta->type = record.operands[1];
  } else if (record.code == RECORD_REMARK_VERSION && record.count == 1) {
    if (record.operands[0] != REMARK_VERSION)
      bitstream_fail(cursor, "the remarks have version %" PRIu64 ", and only %d is known",
                     record.operands[0], REMARK_VERSION);
  } else if (record.code == RECORD_STRING_TABLE && record.blob.data) {
    meta->strings = record.blob;
    if (record.blob.size && !text_ends_with(record.blob, TEXT("\0")))
      bitstream_fail(cursor, "the string table's last string has no end");
  } else if (record.code == RECORD_EXTERNAL_FILE && record.blob.data) {
    meta->external_path = record.blob;
  } else {
    bitstream_fail(cursor, "a meta block has an unknown or malformed record %u", record.code);
  }
}

static RemarkMeta read_meta(Bitstream *cursor) {
  RemarkMeta meta = {0};
  bitstream_enter_block(cursor);
  BitstreamEntry entry = ENTRY_STOP;
  while ((entry = bitstream_next(cursor)) != ENTRY_STOP && entry != ENTRY_BLOCK_END)
    if (entry == ENTRY_RECORD)
      read_meta_record(cursor, &meta);
    else if (entry == ENTRY_BLOCK)
      bitstream_fail(cursor, "a meta block has a block in it");
  return meta;
}

bool remark_container_open(Bitstream *cursor, Text stream, RemarkMeta *meta, Error *error) {
  *meta = (RemarkMeta){0};
  bitstream_open(cursor, stream, 0, stream.size);
  BitstreamEntry entry = ENTRY_STOP;
  while ((entry = bitstream_next(cursor)) == ENTRY_BLOCK && cursor->next_block_id == BLOCK_INFO)
    bitstream_skip_block(cursor);
  if (entry != ENTRY_BLOCK)
    bitstream_fail(cursor, "the stream is cut short before its metadata");
  else if (cursor->next_block_id == BLOCK_REMARK_META)
    *meta = read_meta(cursor);
  if (!meta->has_container)
    bitstream_fail(cursor, "the stream does not start with its container's version");
  else if (meta->version == CONTAINER_VERSION_0 && meta->type == CONTAINER_STANDALONE &&
           !meta->strings.data)
    bitstream_fail(cursor, "the first meta block has no string table");
  if (!check(cursor, error))
    return false;
  uint64_t last_type =
      meta->version == CONTAINER_VERSION_0 ? CONTAINER_STANDALONE : CONTAINER_REMARKS;
  return (meta->version <= CONTAINER_VERSION_1 && meta->type <= last_type) ||
         FAIL(error, ERROR_UNSUPPORTED_VERSION,
              "the remark container has version %" PRIu64 " and type %" PRIu64
              ", which LLVM 14 to 22 do not write; send the remarks as YAML",
              meta->version, meta->type);
}

static inline uint32_t word_at(const Bitstream *cursor, uint64_t offset) {
  return bits_fixed(&(Bits){cursor->bits.data, cursor->bits.size, offset * 8}, 32);
}

// Its lowest bits are ID_ENTER_BLOCK in 2, the block's id in 8 and a width in 3. The rest are 0.
static bool is_block_header(uint32_t word) {
  uint32_t id = word >> 2 & 0xFF;
  return (word & 3) == ID_ENTER_BLOCK && (id == BLOCK_REMARK || id == BLOCK_REMARK_META) &&
         word >> 13 == 0;
}

// A word inside a remark can look like a header, so its length must lead to another, or to the end.
static bool starts_block(const Bitstream *cursor, size_t offset) {
  uint64_t end = offset + BLOCK_HEADER + (uint64_t)word_at(cursor, offset + WORD) * WORD;
  return is_block_header(word_at(cursor, offset)) && end <= cursor->bits.size &&
         (word_at(cursor, end) == 0 || is_block_header(word_at(cursor, end)));
}

// Blocks after a second magic number are another file's, and have other strings.
static bool starts_file(const Bitstream *cursor, size_t offset) {
  Text stream = {cursor->bits.data, cursor->bits.size};
  return text_starts_with(text_from(stream, offset), REMARK_MAGIC);
}

// That is the end of the damaged block, unless its length is what is damaged.
static size_t next_block(const Bitstream *cursor, size_t from) {
  for (size_t offset = from; offset < cursor->bits.size && !starts_file(cursor, offset);
       offset += WORD)
    if (starts_block(cursor, offset) ||
        (offset == cursor->block.end / 8 && is_block_header(word_at(cursor, offset))))
      return offset;
  return cursor->bits.size;
}

static bool recover_from(Bitstream *cursor, size_t from, Error *damage, Error *error) {
  if (!check(cursor, damage) && damage->code != ERROR_BAD_REMARKS)
    return error_check(damage, error);
  bitstream_resume(cursor, next_block(cursor, from));
  return true;
}

bool remark_container_recover(Bitstream *cursor, size_t start, Error *damage, Error *error) {
  // The search does not go back over what was read, so that any file takes linear time.
  size_t from = cursor->depth ? smaller(cursor->bits.position, cursor->block.end) / 32 * WORD
                              : start + (starts_file(cursor, start) ? 0 : WORD);
  return recover_from(cursor, from, damage, error);
}

// Passes the remark blocks whose header is as LLVM writes it and whose length fits, as the cursor
// would, but faster. Gives the start of the last one, or else `latest_header`.
static size_t pass_usual_remarks(Bitstream *cursor, size_t latest_header) {
  size_t offset = cursor->bits.position / 8;
  while (word_at(cursor, offset) == REMARK_BLOCK_START) {
    uint64_t end = offset + BLOCK_HEADER + (uint64_t)word_at(cursor, offset + WORD) * WORD;
    if (end >= cursor->bits.size)
      break;
    latest_header = offset;
    offset = end;
  }
  bitstream_resume(cursor, offset);
  return latest_header;
}

bool remark_container_find_strings(Bitstream *cursor, Text *strings, size_t *start, Error *error) {
  Error first_damage = {0};
  // A damaged length shows only where it leads, so the search starts over at the latest header.
  size_t latest_header = cursor->bits.position / 8 - WORD;
  while (cursor->bits.position < cursor->block.end) {
    latest_header = pass_usual_remarks(cursor, latest_header);
    *start = cursor->bits.position / 8;
    if (is_block_header(word_at(cursor, *start)))
      latest_header = *start;
    bool is_block = bitstream_next(cursor) == ENTRY_BLOCK;
    if (is_block && cursor->next_block_id == BLOCK_REMARK) {
      bitstream_skip_block(cursor);
    } else if (is_block) {
      *strings = cursor->next_block_id == BLOCK_REMARK_META ? read_meta(cursor).strings : (Text){0};
      if (strings->data && !cursor->error.code)
        return true;
      bitstream_fail(cursor, "a block is neither a remark nor the string table");
    }
    if (!cursor->error.code)
      continue;
    Error damage;
    if (!recover_from(cursor, latest_header + WORD, &damage, error))
      return false;
    if (!first_damage.code)
      first_damage = damage;
  }
  if (error_check(&first_damage, error))
    error_set(error, ERROR_BAD_REMARKS, "at byte %zu: the stream is cut short", cursor->bits.size);
  return FAIL_WITHIN(error, "no remark can be read without the string table at the file's end");
}
