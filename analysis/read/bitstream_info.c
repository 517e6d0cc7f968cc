#include "analysis/read/bitstream_info.h"

// The number of inherited abbreviations bounds the time that entering a block takes.
enum { MAX_INHERITED = 1024, MAX_NAMES = 1 << 16 };

typedef struct {
  uint32_t block_id;
  uint32_t is_record;
  uint32_t code;
} NameKey;

void block_info_free(BlockInfo *info) {
  for (size_t i = 0; i < info->inheritances.count; i++)
    array_free(&info->inheritances.items[i].abbreviations);
  array_free(&info->inheritances);
  interner_free(&info->named);
  array_free(&info->names);
  arena_free(&info->arena);
  *info = (BlockInfo){0};
}

static bool require_subject(Bitstream *cursor) {
  if (!cursor->info.has_subject)
    bitstream_fail(cursor, "BLOCKINFO describes a block without saying which");
  return cursor->info.has_subject;
}

static bool add_name(Bitstream *cursor, NameKey key, const BitstreamRecord *record, size_t first) {
  BlockInfo *info = &cursor->info;
  if (info->names.count == MAX_NAMES) {
    bitstream_fail(cursor, "BLOCKINFO gives over %d names", MAX_NAMES);
    return false;
  }
  Text name = {0};
  size_t number = 0;
  if (!bitstream_record_text(record, first, &info->arena, &name, &cursor->error) ||
      !ARRAY_RESERVE(&info->names, info->names.count + 1, &cursor->error) ||
      !interner_add(&info->named, KEY_OF(key), &number, &cursor->error))
    return false;
  // As in LLVM, a block keeps its last name and a record its first.
  if (number == info->names.count)
    info->names.items[info->names.count++] = name;
  else if (!key.is_record)
    info->names.items[number] = name;
  return true;
}

void block_info_take_record(Bitstream *cursor) {
  BlockInfo *info = &cursor->info;
  uint64_t position = cursor->bits.position;
  BitstreamRecord record = bitstream_read_record(cursor);
  cursor->bits.position = position;

  if (record.code == INFO_BLOCK_NAME && require_subject(cursor))
    add_name(cursor, (NameKey){.block_id = info->subject}, &record, 0);
  if (record.code != INFO_SET_SUBJECT && record.code != INFO_RECORD_NAME)
    return;
  if (record.count == 0 || record.operands[0] > UINT32_MAX) {
    bitstream_fail(cursor, "a BLOCKINFO record has no valid id");
  } else if (record.code == INFO_SET_SUBJECT) {
    info->has_subject = true;
    info->subject = (uint32_t)record.operands[0];
  } else if (require_subject(cursor)) {
    add_name(cursor, (NameKey){info->subject, true, (uint32_t)record.operands[0]}, &record, 1);
  }
}

void block_info_take_abbreviation(Bitstream *cursor, const Abbreviation *abbreviation) {
  BlockInfo *info = &cursor->info;
  if (info->abbreviation_count == MAX_INHERITED) {
    bitstream_fail(cursor, "BLOCKINFO defines over %d abbreviations", MAX_INHERITED);
    return;
  }
  if (!require_subject(cursor))
    return;
  Inheritance *inheritance = block_info_inheritance(info, info->subject);
  if (!inheritance) {
    if (!ARRAY_PUSH(&info->inheritances, (Inheritance){.block_id = info->subject}, &cursor->error))
      return;
    inheritance = &info->inheritances.items[info->inheritances.count - 1];
  }
  if (ARRAY_PUSH(&inheritance->abbreviations, abbreviation, &cursor->error))
    info->abbreviation_count++;
}

static Text find_name(const BlockInfo *info, NameKey key) {
  size_t number = 0;
  return interner_find(&info->named, KEY_OF(key), &number) ? info->names.items[number] : TEXT("");
}

Text block_info_block_name(const BlockInfo *info, uint32_t block_id) {
  return find_name(info, (NameKey){.block_id = block_id});
}

Text block_info_record_name(const BlockInfo *info, uint32_t block_id, uint32_t code) {
  return find_name(info, (NameKey){block_id, true, code});
}
