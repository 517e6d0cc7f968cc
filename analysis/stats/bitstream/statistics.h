// The figures of llvm-bcanalyzer's report for one input, gathered in one walk for all the analyses.
#pragma once

#include "analysis/read/bitstream.h"
#include "analysis/stats/mapping.h"

// Roughly the nanoseconds that gathering takes per byte.
enum { BITSTREAM_COST = 3 };

typedef struct {
  uint32_t code;
  Text name; // Empty if it has none.
  RecordCounts counts;
} RecordStatistics;

// Over all the blocks with one id.
typedef struct {
  uint32_t id;
  Text name; // Empty if it has none.
  uint64_t instances;
  // Without sub-blocks. A block's first two fields, which say that it begins and give its id,
  // count toward the enclosing block.
  uint64_t bits;
  uint64_t subblocks;
  uint64_t abbreviations;
  RecordCounts all_records;
  RecordStatistics *records; // In order of code.
  size_t record_count;
} BlockStatistics;

typedef struct {
  StreamType type;
  uint64_t stream_bits; // Of the whole stream, where the input is one of its modules.
  uint64_t top_level_blocks;
  BlockStatistics *blocks; // In order of id.
  size_t block_count;
} BitstreamStatistics;

MUST_CHECK const BitstreamStatistics *bitstream_statistics(Mapping *mapping, Error *error);
// For the first unit of a stream. `block_info` is for bitstream_borrow_block_info.
MUST_CHECK const BitstreamStatistics *whole_stream_statistics(Mapping *mapping, Text block_info,
                                                              Error *error);
const char *stream_type_name(StreamType type);

// The name for a table: without one, "UnknownBlock27" or "UnknownCode70", as llvm-bcanalyzer has
// it.
MUST_CHECK bool block_label(const BlockStatistics *block, Arena *arena, Text *label, Error *error);
MUST_CHECK bool record_label(const RecordStatistics *record, Arena *arena, Text *label,
                             Error *error);

// The columns that say which block a row is about.
#define BLOCK_COLUMNS                                                                              \
  COLUMN("block_id", INTEGER, KEY, "The block's id"), COLUMN("block", TEXT, KEY, "The block's name")
