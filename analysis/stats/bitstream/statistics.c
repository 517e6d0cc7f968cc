#include "analysis/stats/bitstream/statistics.h"

#include "analysis/read/bitstream_info.h"

// Codes below COMMON_CODES, which are all that bitcode has, are counted without a search.
// The limits keep a damaged stream from taking memory, or giving rows, without bound.
enum { COMMON_CODES = 72, MAX_BLOCK_IDS = 1024, MAX_RARE_CODES = 1 << 16 };

#define WHOLE_STREAM "whole"

typedef struct {
  BlockStatistics block;
  RecordCounts common[COMMON_CODES];
  Interner rare_codes;
  ARRAY(RecordStatistics) rare;
} Tally;

typedef struct {
  Bitstream cursor;
  Interner block_ids;
  ARRAY(Tally *) tallies;
  size_t rare_code_count;
  Tally top_level;
  Tally *open[BITSTREAM_MAX_DEPTH + 1]; // By depth.
  uint64_t charged;                     // The bits before this one belong to a block, or to none.
  Arena arena;
} Gathering;

static void gathering_free(Gathering *gathering) {
  for (size_t i = 0; i < gathering->tallies.count; i++) {
    interner_free(&gathering->tallies.items[i]->rare_codes);
    array_free(&gathering->tallies.items[i]->rare);
  }
  array_free(&gathering->tallies);
  interner_free(&gathering->block_ids);
  arena_free(&gathering->arena);
  bitstream_free(&gathering->cursor);
}

static bool fail_at_limit(Bitstream *cursor, int limit, const char *what, Error *error) {
  bitstream_fail(cursor, "the stream has over %d different %s", limit, what);
  *error = cursor->error;
  return false;
}

static Tally *tally_of(Gathering *gathering, uint32_t id, Error *error) {
  size_t number = 0;
  if (!interner_add(&gathering->block_ids, KEY_OF(id), &number, error))
    return NULL;
  if (number < gathering->tallies.count)
    return gathering->tallies.items[number];
  if (number == MAX_BLOCK_IDS) {
    fail_at_limit(&gathering->cursor, MAX_BLOCK_IDS, "block ids", error);
    return NULL;
  }
  Tally *tally = ARENA_NEW(&gathering->arena, Tally, 1, error);
  if (!tally || !ARRAY_PUSH(&gathering->tallies, tally, error))
    return NULL;
  tally->block.id = id;
  return tally;
}

static RecordCounts *rare_counts(Gathering *gathering, Tally *tally, uint32_t code, Error *error) {
  size_t number = 0;
  if (!interner_add(&tally->rare_codes, KEY_OF(code), &number, error))
    return NULL;
  if (number == tally->rare.count) {
    if (++gathering->rare_code_count > MAX_RARE_CODES) {
      fail_at_limit(&gathering->cursor, MAX_RARE_CODES, "record codes", error);
      return NULL;
    }
    if (!ARRAY_PUSH(&tally->rare, (RecordStatistics){.code = code}, error))
      return NULL;
  }
  return &tally->rare.items[number].counts;
}

// Gives the bits since the last change of block to `tally`.
static void charge_bits(Gathering *gathering, Tally *tally) {
  tally->block.bits += gathering->cursor.bits.position - gathering->charged;
  gathering->charged = gathering->cursor.bits.position;
}

static bool enter_block(Gathering *gathering, Tally *parent, Error *error) {
  Bitstream *cursor = &gathering->cursor;
  charge_bits(gathering, parent);
  parent->block.subblocks++;
  bitstream_enter_block(cursor);
  Tally *tally =
      bitstream_check(cursor, error) ? tally_of(gathering, cursor->block.id, error) : NULL;
  if (!tally)
    return false;
  tally->block.instances++;
  gathering->open[cursor->depth] = tally;
  return true;
}

static bool count_record(Gathering *gathering, Tally *tally, Error *error) {
  Bitstream *cursor = &gathering->cursor;
  uint32_t code = bitstream_skip_record(cursor);
  RecordCounts *counts =
      code < COMMON_CODES ? &tally->common[code] : rare_counts(gathering, tally, code, error);
  if (counts)
    record_counts_add(counts, cursor->bits.position - cursor->entry_start, cursor->abbreviation_id);
  return counts != NULL;
}

static bool walk(Gathering *gathering, Error *error) {
  Bitstream *cursor = &gathering->cursor;
  gathering->open[0] = &gathering->top_level;
  for (;;) {
    Tally *tally = gathering->open[cursor->depth];
    bitstream_count_records(cursor, tally->common, COMMON_CODES);
    switch (bitstream_next(cursor)) {
    case ENTRY_STOP:
      return bitstream_check(cursor, error);
    case ENTRY_ABBREVIATION:
      tally->block.abbreviations++;
      break;
    case ENTRY_BLOCK_END:
      charge_bits(gathering, tally);
      break;
    case ENTRY_BLOCK:
      if (!enter_block(gathering, tally, error))
        return false;
      break;
    case ENTRY_RECORD:
      if (!count_record(gathering, tally, error))
        return false;
      break;
    }
  }
}

static int compare_codes(const void *a, const void *b) {
  uint32_t left = ((const RecordStatistics *)a)->code;
  uint32_t right = ((const RecordStatistics *)b)->code;
  return (left > right) - (left < right);
}

static int compare_ids(const void *a, const void *b) {
  uint32_t left = ((const BlockStatistics *)a)->id;
  uint32_t right = ((const BlockStatistics *)b)->id;
  return (left > right) - (left < right);
}

static bool list_records(Tally *tally, Arena *arena, BlockStatistics *block, Error *error) {
  size_t count = tally->rare.count;
  for (uint32_t code = 0; code < COMMON_CODES; code++)
    count += tally->common[code].count != 0;
  block->records = ARENA_NEW(arena, RecordStatistics, count, error);
  if (!block->records)
    return false;
  for (uint32_t code = 0; code < COMMON_CODES; code++)
    if (tally->common[code].count)
      block->records[block->record_count++] =
          (RecordStatistics){.code = code, .counts = tally->common[code]};
  ARRAY_SORT(&tally->rare, compare_codes);
  for (size_t i = 0; i < tally->rare.count; i++)
    block->records[block->record_count++] = tally->rare.items[i];
  return true;
}

static bool sum_up_block(const Bitstream *cursor, Tally *tally, Arena *arena,
                         BlockStatistics *block, Error *error) {
  *block = tally->block;
  block->name = bitstream_block_name(cursor, block->id);
  if (!arena_keep(arena, &block->name, error) || !list_records(tally, arena, block, error))
    return false;
  for (size_t i = 0; i < block->record_count; i++) {
    RecordStatistics *record = &block->records[i];
    block->all_records.count += record->counts.count;
    block->all_records.bits += record->counts.bits;
    block->all_records.abbreviated += record->counts.abbreviated;
    record->name = bitstream_record_name(cursor, block->id, record->code);
    if (!arena_keep(arena, &record->name, error))
      return false;
  }
  return true;
}

static BitstreamStatistics *gather_up_to(const Input *input, size_t end, Text block_info,
                                         Arena *arena, Error *error) {
  SCOPED(gathering_free) Gathering gathering = {0};
  bitstream_borrow_block_info(&gathering.cursor, block_info);
  bitstream_open(&gathering.cursor, input->stream, input->begin, end);
  bool is_last = end == input->stream.size;
  if (!walk(&gathering, error) ||
      (is_last && !bitstream_check_ending(input->stream, input->begin, error)))
    return NULL;

  size_t count = gathering.tallies.count;
  BitstreamStatistics *statistics = ARENA_NEW(arena, BitstreamStatistics, 1, error);
  BlockStatistics *blocks = ARENA_NEW(arena, BlockStatistics, count, error);
  if (!statistics || !blocks)
    return NULL;
  for (size_t i = 0; i < count; i++)
    if (!sum_up_block(&gathering.cursor, gathering.tallies.items[i], arena, &blocks[i], error))
      return NULL;
  array_sort(blocks, count, sizeof *blocks, compare_ids);
  *statistics = (BitstreamStatistics){.type = gathering.cursor.type,
                                      .stream_bits = (uint64_t)input->stream.size * 8,
                                      .top_level_blocks = gathering.top_level.block.subblocks,
                                      .blocks = blocks,
                                      .block_count = count};
  return statistics;
}

static void *gather(Mapping *mapping, const char *variant, Arena *arena, Error *error) {
  const Input *input = mapping->input;
  size_t end = strcmp(variant, WHOLE_STREAM) == 0 ? input->stream.size : input->end;
  return gather_up_to(input, end, TEXT(""), arena, error);
}

static const Shared gathered = {"reading the bitstream", gather};

const BitstreamStatistics *bitstream_statistics(Mapping *mapping, Error *error) {
  return map_shared(mapping, &gathered, "", error);
}

const BitstreamStatistics *whole_stream_statistics(Mapping *mapping, Text block_info,
                                                   Error *error) {
  if (block_info.size)
    return gather_up_to(mapping->input, mapping->input->stream.size, block_info, mapping->arena,
                        error);
  bool is_whole = mapping->input->end == mapping->input->stream.size;
  return map_shared(mapping, &gathered, is_whole ? "" : WHOLE_STREAM, error);
}

const char *stream_type_name(StreamType type) {
  static const char *const names[] = {[STREAM_UNKNOWN] = "unknown",
                                      [STREAM_BITCODE] = "LLVM IR",
                                      [STREAM_REMARKS] = "LLVM Remarks",
                                      [STREAM_CLANG_AST] = "Clang Serialized AST",
                                      [STREAM_CLANG_DIAGNOSTICS] = "Clang Serialized Diagnostics"};
  return names[type];
}

static bool label_of(Text name, const char *unknown, uint32_t number, Arena *arena, Text *label,
                     Error *error) {
  *label = name;
  if (name.size)
    return true;
  const char *made = arena_printf(arena, error, "%s%u", unknown, number);
  if (made)
    *label = text_of(made);
  return made != NULL;
}

bool block_label(const BlockStatistics *block, Arena *arena, Text *label, Error *error) {
  return label_of(block->name, "UnknownBlock", block->id, arena, label, error);
}

bool record_label(const RecordStatistics *record, Arena *arena, Text *label, Error *error) {
  return label_of(record->name, "UnknownCode", record->code, arena, label, error);
}
