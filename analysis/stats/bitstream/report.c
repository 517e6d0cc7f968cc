#include "analysis/stats/bitstream/report.h"

#include "analysis/base/escape.h"
#include "analysis/stats/bitstream/module_hash.h"
#include "analysis/stats/bitstream/statistics.h"

#include <inttypes.h>

static Text optional_text(const Arguments *arguments, const char *name) {
  Argument argument = argument_named(arguments, name);
  return argument.count ? argument.values[0] : TEXT("");
}

bool prepare_text_options(const Arguments *arguments, Arena *arena, const void **settings,
                          Error *error) {
  TextOptions *options = ARENA_NEW(arena, TextOptions, 1, error);
  if (!options)
    return false;
  *options = (TextOptions){
      argument_flag(arguments, "disable_histogram"), argument_flag(arguments, "non_symbolic"),
      argument_flag(arguments, "dump_blockinfo"),    argument_flag(arguments, "show_binary_blobs"),
      optional_text(arguments, "check_hash"),        optional_text(arguments, "block_info")};
  *settings = options;
  SCOPED(bitstream_free) Bitstream cursor = {0};
  bitstream_borrow_block_info(&cursor, options->block_info);
  if (bitstream_check(&cursor, error))
    return true;
  error->code = ERROR_BAD_PARAMETER;
  return FAIL_WITHIN(error, "block_info");
}

static double percent(uint64_t part, uint64_t whole) {
  return (double)part * 100 / (double)whole;
}

static void print_total_size(Buffer *out, uint64_t bits) {
  buffer_printf(out, "         Total Size: %" PRIu64 "b/%.2fB/%" PRIu64 "W\n", bits,
                (double)bits / 8, bits / 32);
}

static void print_count(Buffer *out, const char *what, uint64_t count, uint64_t instances) {
  enum { LABEL_WIDTH = 19 };
  buffer_printf(out, "%*s %s: %" PRIu64, LABEL_WIDTH - 1 - (int)strlen(what),
                instances > 1 ? "Tot/Avg" : "Num", what, count);
  if (instances > 1)
    buffer_printf(out, "/%e", (double)count / (double)instances);
  buffer_append_byte(out, '\n');
}

static void print_block(Buffer *out, const BlockStatistics *block, uint64_t stream_bits) {
  buffer_printf(out, "  Block ID #%" PRIu32, block->id);
  if (block->name.size)
    buffer_printf(out, " (%s)", block->name.data);
  buffer_printf(out, ":\n      Num Instances: %" PRIu64 "\n", block->instances);
  print_total_size(out, block->bits);
  buffer_printf(out, "    Percent of file: %2.4f%%\n", percent(block->bits, stream_bits));
  double average = (double)block->bits / (double)block->instances;
  if (block->instances > 1)
    buffer_printf(out, "       Average Size: %.2f/%.2fB/%" PRIu64 "W\n", average, average / 8,
                  (uint64_t)(average / 32));
  print_count(out, "SubBlocks", block->subblocks, block->instances);
  print_count(out, "Abbrevs", block->abbreviations, block->instances);
  print_count(out, "Records", block->all_records.count, block->instances);
  if (block->all_records.count)
    buffer_printf(out, "    Percent Abbrevs: %2.4f%%\n",
                  percent(block->all_records.abbreviated, block->all_records.count));
  buffer_append_byte(out, '\n');
}

static int compare_frequencies(const void *left, const void *right) {
  const RecordStatistics *a = left;
  const RecordStatistics *b = right;
  if (a->counts.count != b->counts.count)
    return a->counts.count < b->counts.count ? 1 : -1;
  return (a->code < b->code) - (a->code > b->code);
}

static void print_record(Buffer *out, RecordCounts counts, Text label) {
  buffer_printf(out, "\t\t%7" PRIu64 " %9" PRIu64, counts.count, counts.bits);
  if (counts.count > 1)
    buffer_printf(out, " %9.1f", (double)counts.bits / (double)counts.count);
  else
    buffer_printf(out, "%10s", "");
  if (counts.abbreviated)
    buffer_printf(out, " %7.2f", (double)counts.abbreviated / (double)counts.count * 100);
  else
    buffer_printf(out, "%8s", "");
  buffer_printf(out, "  %s\n", label.data);
}

static bool print_histogram(Buffer *out, const BlockStatistics *block, Arena *arena, Error *error) {
  RecordStatistics *records = ARENA_NEW(arena, RecordStatistics, block->record_count, error);
  if (!records)
    return false;
  memcpy(records, block->records, block->record_count * sizeof *records);
  array_sort(records, block->record_count, sizeof *records, compare_frequencies);
  buffer_append(
      out, TEXT("\tRecord Histogram:\n\t\t  Count    # Bits     b/Rec   % Abv  Record Kind\n"));
  for (size_t i = 0; i < block->record_count; i++) {
    Text label;
    if (!record_label(&records[i], arena, &label, error))
      return false;
    print_record(out, records[i].counts, label);
  }
  buffer_append_byte(out, '\n');
  return true;
}

static void print_summary(Buffer *out, const Input *input, const BitstreamStatistics *statistics) {
  uint64_t bits = statistics->stream_bits;
  buffer_append(out, TEXT("Summary of "));
  escape_bytes(out, input->project);
  buffer_append(out, input->project.size ? TEXT("/") : TEXT(""));
  escape_bytes(out, input->module);
  buffer_printf(out,
                ":\n         Total size: %" PRIu64 "b/%.2fB/%" PRIu64 "W\n        Stream type: %s\n"
                "  # Toplevel Blocks: %" PRIu64 "\n\nPer-block Summary:\n",
                bits, (double)bits / 8, bits / 32, stream_type_name(statistics->type),
                statistics->top_level_blocks);
}

// llvm-bcanalyzer's report says nothing of the hash, but a check that was asked for must be heard.
static bool warn_of_hashes(Mapping *mapping, Error *error) {
  const TextOptions *options = mapping->settings;
  SCOPED(bitstream_free) Bitstream cursor = {0};
  bitstream_borrow_block_info(&cursor, options->block_info);
  bitstream_open(&cursor, mapping->input->stream, 0, mapping->input->stream.size);
  bool has_hash = false;
  size_t block_start = 0;
  for (BitstreamEntry entry; (entry = bitstream_next(&cursor)) != ENTRY_STOP;) {
    if (entry == ENTRY_BLOCK && cursor.depth == 0 && cursor.next_block_id == BLOCK_MODULE) {
      bitstream_enter_block(&cursor);
      block_start = cursor.bits.position / 8;
    } else if (entry == ENTRY_BLOCK) {
      bitstream_skip_block(&cursor);
    } else if (entry == ENTRY_RECORD) {
      BitstreamRecord record = bitstream_read_record(&cursor);
      HashVerdict verdict = HASH_MATCHES;
      has_hash |= is_module_hash(&cursor, &record);
      if (is_module_hash(&cursor, &record) &&
          !module_hash_check(&cursor, &record, block_start, options->check_hash, &verdict, error))
        return false;
      if (verdict != HASH_MATCHES)
        map_warning(mapping, "check_hash: the module's hash does not match");
    }
  }
  if (!has_hash)
    map_warning(mapping, "check_hash: there is no hash to check; -flto=thin writes one");
  return bitstream_check(&cursor, error);
}

bool map_report(Mapping *mapping, Error *error) {
  const TextOptions *options = mapping->settings;
  if (mapping->input->begin > 0)
    return true;
  const BitstreamStatistics *statistics =
      whole_stream_statistics(mapping, options->block_info, error);
  if (!statistics || (options->check_hash.size && !warn_of_hashes(mapping, error)))
    return false;
  SCOPED(buffer_free) Buffer out = {0};
  print_summary(&out, mapping->input, statistics);
  for (size_t i = 0; i < statistics->block_count; i++) {
    const BlockStatistics *block = &statistics->blocks[i];
    print_block(&out, block, statistics->stream_bits);
    if (!options->disable_histogram && block->record_count > 0 &&
        !print_histogram(&out, block, mapping->arena, error))
      return false;
  }
  map_bytes(mapping, buffer_text(&out));
  return buffer_check(&out, error);
}
