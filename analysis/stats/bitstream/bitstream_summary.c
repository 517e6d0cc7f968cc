// What a bitstream is, and where it came from.
#include "analysis/stats/analysis.h"
#include "analysis/stats/bitstream/statistics.h"

static const Column columns[] = {
    ORIGIN_COLUMNS,
    COLUMN("bytes", INTEGER, SUM, "The size, without any wrapper"),
    COLUMN("stream_type", TEXT, SAME, "As llvm-bcanalyzer names it"),
    COLUMN("producer", TEXT, SAME, "The identification string of bitcode"),
    COLUMN("epoch", INTEGER, SAME, "The bitcode epoch; null with no identification"),
    COLUMN("triple", TEXT, SAME, "The module's target"),
    COLUMN_AS(EXPLANATION, FILE, "source_filename", TEXT, SAME, "The module's source file"),
    COLUMN("toplevel_blocks", INTEGER, SUM, "The blocks that no other holds"),
};

static bool map(Mapping *mapping, Error *error) {
  const Input *input = mapping->input;
  const BitstreamStatistics *statistics = bitstream_statistics(mapping, error);
  ModuleIdentity identity = {0};
  if (!statistics ||
      (input->kind == KIND_BITCODE && !bitstream_identify(input->stream, input->begin, input->end,
                                                          mapping->arena, &identity, error)))
    return false;
  Value row[] = {
      value_integer((int64_t)(input->end - input->begin)),
      value_string(stream_type_name(statistics->type)),
      value_text(identity.producer),
      identity.producer.size ? value_integer((int64_t)identity.epoch) : value_null(),
      value_text(identity.triple),
      value_text(identity.source_filename),
      value_integer((int64_t)statistics->top_level_blocks),
  };
  map_row(mapping, row);
  return true;
}

ANALYSIS(bitstream_summary) = {
    .name = "bitstream_summary",
    .version = 1,
    .help = "The size, type and producer of each bitstream",
    .columns = SCHEMA_OF(columns),
    .plan = {.reads = READS_BITSTREAMS, .cost = BITSTREAM_COST},
    .map = map,
};
