// What llvm-bcanalyzer --dump prints.
#include "analysis/read/bitstream_info.h"
#include "analysis/stats/bitstream/module_hash.h"
#include "analysis/stats/bitstream/report.h"
#include "analysis/stats/bitstream/statistics.h"

#include <inttypes.h>

static const Parameter parameters[] = {
    {.name = "non_symbolic", .kind = PARAMETER_FLAG, .help = "Give ids and codes beside the names"},
    {.name = "dump_blockinfo", .kind = PARAMETER_FLAG, .help = "Show what BLOCKINFO blocks hold"},
    {.name = "show_binary_blobs", .kind = PARAMETER_FLAG, .help = "Show binary blobs, escaped"},
    REPORT_PARAMETERS};

enum {
  BLOCK_METADATA = 15,
  METADATA_STRINGS = 35,
  METADATA_INDEX_OFFSET = 38,
  METADATA_INDEX = 39
};

typedef struct {
  const TextOptions *options;
  Bitstream cursor;
  Buffer out;
  uint64_t index_position; // Where the metadata block said that its index is.
  size_t top_block_start;
} Dump;

static void dump_free(Dump *dump) {
  bitstream_free(&dump->cursor);
  buffer_free(&dump->out);
}

static void indent(Buffer *out, unsigned depth) {
  for (unsigned i = 0; i < depth; i++)
    buffer_append(out, TEXT("  "));
}

static bool is_printable(unsigned char byte) {
  return byte >= ' ' && byte <= '~';
}

static void print_quoted(Buffer *out, Text bytes) {
  buffer_append_byte(out, '\'');
  for (size_t i = 0; i < bytes.size; i++) {
    char byte = bytes.data[i];
    if (byte == '\\' || byte == '"')
      buffer_printf(out, "\\%c", byte);
    else if (byte == '\t' || byte == '\n')
      buffer_append(out, byte == '\t' ? TEXT("\\t") : TEXT("\\n"));
    else if (is_printable((unsigned char)byte))
      buffer_append_byte(out, byte);
    else
      buffer_printf(out, "\\x%02X", (unsigned char)byte);
  }
  buffer_append_byte(out, '\'');
}

static void print_name(Buffer *out, Text name, Text unknown, uint32_t number) {
  buffer_append(out, name.size ? name : unknown);
  if (name.size == 0)
    buffer_append_unsigned(out, number);
}

static void begin_block(Dump *dump) {
  Bitstream *cursor = &dump->cursor;
  uint32_t id = cursor->next_block_id;
  indent(&dump->out, cursor->depth);
  if (id == BLOCK_INFO && !dump->options->dump_blockinfo) {
    buffer_append(&dump->out, TEXT("<BLOCKINFO_BLOCK/>\n"));
    bitstream_skip_block(cursor);
    return;
  }
  bitstream_enter_block(cursor);
  if (cursor->depth == 1)
    dump->top_block_start = cursor->bits.position / 8;
  Text name = bitstream_block_name(cursor, id);
  buffer_append_byte(&dump->out, '<');
  print_name(&dump->out, name, TEXT("UnknownBlock"), id);
  if (dump->options->non_symbolic && name.size)
    buffer_printf(&dump->out, " BlockID=%" PRIu32, id);
  buffer_printf(&dump->out, " NumWords=%" PRIu64 " BlockCodeSize=%u>\n",
                (cursor->block.end - cursor->bits.position) / 32, cursor->block.id_width);
}

static void end_block(Dump *dump, uint32_t id) {
  indent(&dump->out, dump->cursor.depth);
  buffer_append(&dump->out, TEXT("</"));
  print_name(&dump->out, bitstream_block_name(&dump->cursor, id), TEXT("UnknownBlock"), id);
  buffer_append(&dump->out, TEXT(">\n"));
}

static void check_metadata_index(Dump *dump, const BitstreamRecord *record) {
  uint64_t start = dump->cursor.entry_start;
  if (record->code == METADATA_INDEX_OFFSET && record->count != 2)
    buffer_append(&dump->out, TEXT("(Invalid record)"));
  else if (record->code == METADATA_INDEX_OFFSET)
    dump->index_position =
        dump->cursor.bits.position + record->operands[0] + (record->operands[1] << 32);
  else if (record->code == METADATA_INDEX && dump->index_position == start)
    buffer_append(&dump->out, TEXT(" (offset match)"));
  else if (record->code == METADATA_INDEX)
    buffer_printf(&dump->out, " (offset mismatch: %" PRIu64 " vs %" PRIu64 ")",
                  dump->index_position, start);
}

static void check_hash(Dump *dump, const BitstreamRecord *record) {
  static const char *const words[] = {
      [HASH_MATCHES] = " (match)", [HASH_DIFFERS] = " (!mismatch!)", [HASH_INVALID] = " (invalid)"};
  HashVerdict verdict = HASH_INVALID;
  if (module_hash_check(&dump->cursor, record, dump->top_block_start, dump->options->check_hash,
                        &verdict, &dump->cursor.error))
    buffer_append(&dump->out, text_of(words[verdict]));
}

static void print_array_as_string(Buffer *out, const BitstreamRecord *record) {
  for (size_t i = record->array_start; i < record->count; i++)
    if (!is_printable((unsigned char)record->operands[i]))
      return;
  buffer_append(out, TEXT(" record string = '"));
  for (size_t i = record->array_start; i < record->count; i++)
    buffer_append_byte(out, (char)record->operands[i]);
  buffer_append_byte(out, '\'');
}

// The operands are a count, and where in the blob the characters start. Their lengths come before.
static void print_metadata_strings(Dump *dump, const BitstreamRecord *record) {
  if (record->count != 2) {
    bitstream_fail(&dump->cursor, "a record of metadata strings has %zu operands", record->count);
    return;
  }
  Bits lengths = {.data = record->blob.data,
                  .size = smaller(record->operands[1], record->blob.size)};
  Text characters = text_from(record->blob, lengths.size);
  buffer_printf(&dump->out, " num-strings = %" PRIu64 " {\n", record->operands[0]);
  for (uint64_t i = 0; i < record->operands[0]; i++) {
    uint64_t size = bits_variable(&lengths, 6);
    if (lengths.position > lengths.size * 8 || size > characters.size) {
      bitstream_fail(&dump->cursor, "the metadata strings run past their blob");
      return;
    }
    indent(&dump->out, dump->cursor.depth + 1);
    print_quoted(&dump->out, text_slice(characters, 0, size));
    buffer_append_byte(&dump->out, '\n');
    characters = text_from(characters, size);
  }
  indent(&dump->out, dump->cursor.depth);
  buffer_append_byte(&dump->out, '}');
}

static void print_blob(Dump *dump, Text blob) {
  size_t printable = 0;
  while (printable < blob.size && is_printable((unsigned char)blob.data[printable]))
    printable++;
  buffer_append(&dump->out, TEXT(" blob data = "));
  if (dump->options->show_binary_blobs)
    print_quoted(&dump->out, blob);
  else if (printable == blob.size)
    buffer_printf(&dump->out, "'%.*s'", (int)smaller(blob.size, INT32_MAX), blob.data);
  else
    buffer_printf(&dump->out, "unprintable, %zu bytes.", blob.size);
}

static void print_record(Dump *dump) {
  Bitstream *cursor = &dump->cursor;
  Buffer *out = &dump->out;
  BitstreamRecord record = bitstream_read_record(cursor);
  Text name = bitstream_record_name(cursor, cursor->block.id, record.code);
  indent(out, cursor->depth);
  buffer_append_byte(out, '<');
  print_name(out, name, TEXT("UnknownCode"), record.code);
  if (dump->options->non_symbolic && name.size)
    buffer_printf(out, " codeid=%" PRIu32, record.code);
  if (cursor->abbreviation_id != ID_UNABBREVIATED)
    buffer_printf(out, " abbrevid=%" PRIu32, cursor->abbreviation_id);
  for (size_t i = 0; i < record.count; i++) {
    buffer_append(out, TEXT(" op"));
    buffer_append_unsigned(out, i);
    buffer_append_byte(out, '=');
    buffer_append_integer(out, (int64_t)record.operands[i]);
  }
  if (cursor->block.id == BLOCK_METADATA)
    check_metadata_index(dump, &record);
  if (dump->options->check_hash.size && is_module_hash(cursor, &record))
    check_hash(dump, &record);
  buffer_append(out, TEXT("/>"));
  if (record.has_array && cursor->abbreviation_id != ID_UNABBREVIATED)
    print_array_as_string(out, &record);
  if (record.blob.size && cursor->block.id == BLOCK_METADATA && record.code == METADATA_STRINGS)
    print_metadata_strings(dump, &record);
  else if (record.blob.data)
    print_blob(dump, record.blob);
  buffer_append_byte(out, '\n');
}

static void print_wrapper(Buffer *out, Text header) {
  uint32_t words[5];
  if (header.size < sizeof words)
    return;
  memcpy(words, header.data, sizeof words);
  buffer_printf(out,
                "<BITCODE_WRAPPER_HEADER Magic=0x%08x Version=0x%08x Offset=0x%08x Size=0x%08x "
                "CPUType=0x%08x/>\n",
                words[0], words[1], words[2], words[3], words[4]);
}

static bool map(Mapping *mapping, Error *error) {
  const Input *input = mapping->input;
  if (input->begin > 0)
    return true;
  SCOPED(dump_free) Dump dump = {.options = mapping->settings};
  if (input->kind == KIND_BITCODE)
    print_wrapper(&dump.out, input->companion);
  bitstream_borrow_block_info(&dump.cursor, dump.options->block_info);
  bitstream_open(&dump.cursor, input->stream, 0, input->stream.size);
  uint32_t block = 0;
  for (BitstreamEntry entry; (entry = bitstream_next(&dump.cursor)) != ENTRY_STOP;
       block = dump.cursor.block.id) {
    if (entry == ENTRY_RECORD)
      print_record(&dump);
    else if (entry == ENTRY_BLOCK)
      begin_block(&dump);
    else if (entry == ENTRY_BLOCK_END)
      end_block(&dump, block);
    if (dump.out.size >= 32 * KIB) {
      map_bytes(mapping, buffer_text(&dump.out));
      dump.out.size = 0;
    }
  }
  buffer_append(&dump.out, TEXT("\n\n"));
  map_bytes(mapping, buffer_text(&dump.out));
  return buffer_check(&dump.out, error) && bitstream_check(&dump.cursor, error) &&
         map_report(mapping, error);
}

ANALYSIS(bitstream_dump) = {
    .name = "bitstream_dump",
    .version = 1,
    .help = "Every block and record of each bitstream and then its report, as llvm-bcanalyzer "
            "--dump prints them",
    .parameters = PARAMETERS_OF(parameters),
    .media_type = TEXT_MEDIA_TYPE,
    .uncached = true,
    .plan = {.reads = READS_BITSTREAMS,
             .cost = 10 * BITSTREAM_COST,
             .prepare = prepare_text_options},
    .map = map,
};
