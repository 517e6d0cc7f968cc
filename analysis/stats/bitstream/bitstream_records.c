// What each kind of record in a bitstream costs: llvm-bcanalyzer's record histograms.
#include "analysis/stats/analysis.h"
#include "analysis/stats/bitstream/statistics.h"

static const Column columns[] = {
    ORIGIN_COLUMNS,
    BLOCK_COLUMNS,
    COLUMN("code", INTEGER, KEY, "The record's code in that block"),
    COLUMN("record", TEXT, KEY, "The record's name"),
    COLUMN("count", INTEGER, SUM, "How many records have this code"),
    COLUMN("bits", INTEGER, SUM, "Their size"),
    COLUMN("abbreviated", INTEGER, SUM, "How many of them use an abbreviation"),
};

static bool map_block(Mapping *mapping, const BlockStatistics *block, Error *error) {
  Text block_name = {0};
  if (!block_label(block, mapping->arena, &block_name, error))
    return false;
  for (size_t i = 0; i < block->record_count; i++) {
    const RecordStatistics *record = &block->records[i];
    Text record_name = {0};
    if (!record_label(record, mapping->arena, &record_name, error))
      return false;
    Value row[] = {
        value_integer(block->id),
        value_text(block_name),
        value_integer(record->code),
        value_text(record_name),
        value_integer((int64_t)record->counts.count),
        value_integer((int64_t)record->counts.bits),
        value_integer((int64_t)record->counts.abbreviated),
    };
    map_row(mapping, row);
  }
  return true;
}

static bool map(Mapping *mapping, Error *error) {
  const BitstreamStatistics *statistics = bitstream_statistics(mapping, error);
  if (!statistics)
    return false;
  for (size_t i = 0; i < statistics->block_count; i++)
    if (!map_block(mapping, &statistics->blocks[i], error))
      return false;
  return true;
}

ANALYSIS(bitstream_records) = {
    .name = "bitstream_records",
    .version = 1,
    .help = "The number and size of each kind of record in a bitstream",
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_BITSTREAMS, .cost = BITSTREAM_COST},
    .map = map,
};
