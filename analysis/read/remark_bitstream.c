#include "analysis/read/remark.h"

#include "analysis/read/remark_bitstream_quick.h"
#include "analysis/read/remark_container.h"

#include <inttypes.h>

typedef struct {
  const RemarkSink *sink;
  Bitstream cursor;
  size_t end; // Of the remark blocks, in bytes.
  RemarkTables tables;
  bool met_damage;
} Reader;

static void reader_free(Reader *reader) {
  bitstream_free(&reader->cursor);
  array_free(&reader->tables.strings);
  array_free(&reader->tables.arguments);
}

static void report(Reader *reader, const Error *damage) {
  reader->met_damage = true;
  reader->sink->on_damage(reader->sink->context, damage);
}

static inline Text string_at(Reader *reader, uint64_t index) {
  if (index < reader->tables.strings.count) {
    reader->tables.strings.items[index].is_used = true;
    return reader->tables.strings.items[index].text;
  }
  bitstream_fail(&reader->cursor, "a remark refers to string %" PRIu64 ", and the table has %zu",
                 index, reader->tables.strings.count);
  return TEXT("");
}

static inline RemarkLocation location_at(Reader *reader, const uint64_t *operands) {
  return (RemarkLocation){true, string_at(reader, operands[0]), operands[1], operands[2]};
}

static void take_header(Reader *reader, const uint64_t *operands, Remark *remark) {
  if (operands[0] == REMARK_UNKNOWN || operands[0] >= REMARK_TYPE_COUNT) {
    bitstream_fail(&reader->cursor, "a remark has the unknown type %" PRIu64, operands[0]);
    return;
  }
  remark->type = (RemarkType)operands[0];
  remark->name = string_at(reader, operands[1]);
  remark->pass = string_at(reader, operands[2]);
  remark->function = string_at(reader, operands[3]);
}

static void take_argument(Reader *reader, const BitstreamRecord *record) {
  if (!ARRAY_RESERVE(&reader->tables.arguments, reader->tables.arguments.count + 1,
                     &reader->cursor.error))
    return;
  RemarkArgument *argument = &reader->tables.arguments.items[reader->tables.arguments.count++];
  argument->key = string_at(reader, record->operands[0]);
  argument->value = string_at(reader, record->operands[1]);
  argument->location = record->code == RECORD_LOCATED_ARGUMENT
                           ? location_at(reader, record->operands + 2)
                           : (RemarkLocation){0};
}

static void read_record(Reader *reader, Remark *remark) {
  BitstreamRecord record = bitstream_read_record(&reader->cursor);
  if ((record.code == RECORD_ARGUMENT && record.count == 2) ||
      (record.code == RECORD_LOCATED_ARGUMENT && record.count == 5)) {
    take_argument(reader, &record);
  } else if (record.code == RECORD_REMARK_HEADER && record.count == 4 && !remark->type) {
    take_header(reader, record.operands, remark);
  } else if (record.code == RECORD_REMARK_LOCATION && record.count == 3 &&
             !remark->location.present) {
    remark->location = location_at(reader, record.operands);
  } else if (record.code == RECORD_REMARK_HOTNESS && record.count == 1 && !remark->has_hotness) {
    remark->has_hotness = true;
    remark->hotness = record.operands[0];
  } else {
    bitstream_fail(&reader->cursor, "a remark has an unknown, malformed or repeated record %u",
                   record.code);
  }
}

// Whatever is wrong with the remark, in its bits or in their meaning, stops the cursor. Padding
// gives a remark with no type.
static void read_remark(Reader *reader, Remark *remark) {
  Bitstream *cursor = &reader->cursor;
  *remark = (Remark){0};
  if (bitstream_next(cursor) != ENTRY_BLOCK)
    return;
  if (cursor->next_block_id != BLOCK_REMARK) {
    bitstream_fail(cursor, "block %u is not a remark", cursor->next_block_id);
    return;
  }
  reader->tables.arguments.count = 0;
  bitstream_enter_block(cursor);
  BitstreamEntry entry = ENTRY_STOP;
  while ((entry = bitstream_next(cursor)) != ENTRY_STOP && entry != ENTRY_BLOCK_END)
    if (entry == ENTRY_RECORD)
      read_record(reader, remark);
    else if (entry == ENTRY_BLOCK)
      bitstream_fail(cursor, "a remark has a block in it");
  if (!remark->type)
    bitstream_fail(cursor, "a remark has no header");
  remark->arguments = reader->tables.arguments.items;
  remark->argument_count = reader->tables.arguments.count;
}

static bool read_remarks(Reader *reader, Error *error) {
  Bitstream *cursor = &reader->cursor;
  remark_quick_prepare(cursor, &reader->tables);
  while (cursor->bits.position / 8 < reader->end) {
    size_t start = cursor->bits.position / 8;
    Remark remark;
    size_t next = remark_quick_read(cursor->bits, &reader->tables, &remark);
    if (next)
      bitstream_resume(cursor, next);
    else
      read_remark(reader, &remark);
    if (cursor->error.code) {
      Error damage;
      if (!remark_container_recover(cursor, start, &damage, error))
        return false;
      report(reader, &damage);
    } else if (remark.type && !reader->sink->on_remark(reader->sink->context, &remark, error)) {
      return false;
    }
  }
  return true;
}

static bool take_object_strings(Text section, Text *strings, Error *error) {
  if (section.size == 0)
    return FAIL(error, ERROR_MISSING_INPUT,
                "the strings of these remarks are in the Mach-O object that was compiled with "
                "them; send that object beside this file, which must keep its name. ELF and LTO "
                "objects lack the strings: for those use -fsave-optimization-record=yaml");
  SCOPED(bitstream_free) Bitstream cursor = {0};
  RemarkMeta meta;
  if (!remark_container_open(&cursor, section, &meta, error))
    return FAIL_WITHIN(error, "in its object");
  *strings = meta.strings;
  return true;
}

static bool take_last_strings(Reader *reader, Text *strings, Error *error) {
  Bitstream *cursor = &reader->cursor;
  size_t first_remark = cursor->bits.position / 8;
  if (!remark_container_find_strings(cursor, strings, &reader->end, error))
    return false;
  if (bitstream_next(cursor) != ENTRY_STOP || cursor->error.code) {
    Error damage;
    error_set(&damage, ERROR_BAD_REMARKS,
              "at byte %" PRIu64 ": more follows the string table, which ends a file",
              cursor->entry_start / 8);
    report(reader, &damage);
  }
  bitstream_resume(cursor, first_remark);
  return true;
}

static bool load_strings(Reader *reader, const Input *input, const RemarkMeta *meta, Error *error) {
  if (meta->type == CONTAINER_POINTER)
    return FAIL(error, ERROR_WRONG_KIND,
                "the file is the __remarks section of an object, and holds no remarks; send the "
                "whole object and the file that it names, %.*s",
                TEXT_ARGS(meta->external_path));
  Text table = meta->strings;
  if (meta->type == CONTAINER_REMARKS &&
      !(meta->version == CONTAINER_VERSION_0 ? take_object_strings(input->companion, &table, error)
                                             : take_last_strings(reader, &table, error)))
    return false;
  for (Text string; text_next(&table, '\0', &string);)
    if (!ARRAY_PUSH(&reader->tables.strings, (TableString){.text = string}, error))
      return false;
  return true;
}

// Nothing marks the end of a version 0 file. But LLVM stores a string only for a remark that it
// writes, so one that is left over shows a cut between two remarks.
static void check_strings_are_used(Reader *reader, const RemarkMeta *meta) {
  size_t unused = 0;
  for (size_t i = 0; i < reader->tables.strings.count; i++)
    unused += !reader->tables.strings.items[i].is_used;
  if (unused == 0)
    return;
  Error damage;
  error_set(&damage, ERROR_BAD_REMARKS,
            "at byte %zu: no remark has used %zu of the %zu strings, so the file is cut short%s",
            reader->end, unused, reader->tables.strings.count,
            meta->type == CONTAINER_REMARKS ? " or its object is from another compilation" : "");
  report(reader, &damage);
}

bool remark_bitstream_read(const Input *input, const RemarkSink *sink, Error *error) {
  SCOPED(reader_free) Reader reader = {.sink = sink, .end = input->stream.size};
  RemarkMeta meta;
  if (!remark_container_open(&reader.cursor, input->stream, &meta, error))
    return false;
  reader.tables.drops_arguments = sink->ignores_arguments && meta.version != CONTAINER_VERSION_0;
  if (!load_strings(&reader, input, &meta, error) || !read_remarks(&reader, error))
    return false;
  if (meta.version == CONTAINER_VERSION_0 && !reader.met_damage)
    check_strings_are_used(&reader, &meta);
  return true;
}
