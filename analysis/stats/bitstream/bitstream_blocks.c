// What each kind of block in a bitstream costs: llvm-bcanalyzer's per-block summary.
#include "analysis/stats/analysis.h"
#include "analysis/stats/bitstream/statistics.h"

static const Column columns[] = {
    ORIGIN_COLUMNS,
    BLOCK_COLUMNS,
    COLUMN("instances", INTEGER, SUM, "How many blocks have this id"),
    COLUMN("bits", INTEGER, SUM, "Their size, without their sub-blocks"),
    COLUMN("percent", REAL, SAME, "Their share of the whole bitstream that holds the module"),
    COLUMN("subblocks", INTEGER, SUM, "The blocks directly inside them"),
    COLUMN("abbrevs", INTEGER, SUM, "The abbreviations that they define"),
    COLUMN("records", INTEGER, SUM, "The records directly inside them"),
    COLUMN("abbreviated_records", INTEGER, SUM, "The records that use an abbreviation"),
};

static bool map(Mapping *mapping, Error *error) {
  const BitstreamStatistics *statistics = bitstream_statistics(mapping, error);
  if (!statistics)
    return false;
  for (size_t i = 0; i < statistics->block_count; i++) {
    const BlockStatistics *block = &statistics->blocks[i];
    Text label = {0};
    if (!block_label(block, mapping->arena, &label, error))
      return false;
    Value row[] = {
        value_integer(block->id),
        value_text(label),
        value_integer((int64_t)block->instances),
        value_integer((int64_t)block->bits),
        value_real((double)block->bits * 100 / (double)statistics->stream_bits),
        value_integer((int64_t)block->subblocks),
        value_integer((int64_t)block->abbreviations),
        value_integer((int64_t)block->all_records.count),
        value_integer((int64_t)block->all_records.abbreviated),
    };
    map_row(mapping, row);
  }
  return true;
}

ANALYSIS(bitstream_blocks) = {
    .name = "bitstream_blocks",
    .version = 1,
    .help = "The number and size of each kind of block in a bitstream",
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_BITSTREAMS, .cost = BITSTREAM_COST},
    .map = map,
};
