#include "analysis/stats/remarks/bitstream_writer.h"

#include "analysis/read/bitstream_abbreviation.h"
#include "analysis/read/bitstream_info.h"

#include <endian.h>

// The widths of abbreviation ids.
enum { TOP_ID_WIDTH = 2, INFO_ID_WIDTH = 2, META_ID_WIDTH = 3 };

// The abbreviation of one kind of record.
typedef struct {
  const char *name;
  size_t count;
  Field fields[REMARK_RECORD_MAX_OPERANDS];
} Layout;

// clang-format off
#define FIXED(bits) {.kind = FIELD_FIXED, .width = (bits)}
#define VARIABLE(bits) {.kind = FIELD_VARIABLE, .width = (bits)}
static const Layout layouts[] = {
    [RECORD_CONTAINER] = {"Container info", 2, {FIXED(32), FIXED(2)}},
    [RECORD_REMARK_VERSION] = {"Remark version", 1, {FIXED(32)}},
    [RECORD_STRING_TABLE] = {"String table", 1, {{.kind = FIELD_BLOB}}},
    [RECORD_REMARK_HEADER] = {"Remark header", 4, {FIXED(3), VARIABLE(6), VARIABLE(6), VARIABLE(8)}},
    [RECORD_REMARK_LOCATION] = {"Remark debug location", 3, {VARIABLE(7), FIXED(32), FIXED(32)}},
    [RECORD_REMARK_HOTNESS] = {"Remark hotness", 1, {VARIABLE(8)}},
    [RECORD_LOCATED_ARGUMENT] = {"Argument with debug location", 5,
                                 {VARIABLE(7), VARIABLE(7), VARIABLE(7), FIXED(32), FIXED(32)}},
    [RECORD_ARGUMENT] = {"Argument", 2, {VARIABLE(7), VARIABLE(7)}},
};
// clang-format on

// The value fits the width, which is at most 32.
static inline void put_fixed(RemarkWriter *writer, uint64_t value, unsigned width) {
  writer->pending |= value << writer->pending_count;
  writer->pending_count += width;
  if (writer->pending_count >= 32) {
    uint32_t word = htole32((uint32_t)writer->pending);
    buffer_append(&writer->out, KEY_OF(word));
    writer->pending >>= 32;
    writer->pending_count -= 32;
  }
}

static inline void put_variable(RemarkWriter *writer, uint64_t value, unsigned width) {
  uint64_t more = ((uint64_t)1 << width) / 2;
  for (; value >= more; value >>= width - 1)
    put_fixed(writer, (value & (more - 1)) | more, width);
  put_fixed(writer, value, width);
}

static void align_to_word(RemarkWriter *writer) {
  put_fixed(writer, 0, (32 - writer->pending_count) % 32);
}

// All of this format's blocks are at the top level.
static void begin_block(RemarkWriter *writer, unsigned id, unsigned id_width) {
  put_fixed(writer, ID_ENTER_BLOCK, TOP_ID_WIDTH);
  put_variable(writer, id, 8);
  put_variable(writer, id_width, 4);
  align_to_word(writer);
  put_fixed(writer, 0, 32); // For end_block to put the length in.
  writer->id_width = id_width;
  writer->block_start = writer->out.size;
}

static void end_block(RemarkWriter *writer) {
  put_fixed(writer, ID_END_BLOCK, writer->id_width);
  align_to_word(writer);
  uint32_t words = htole32((uint32_t)((writer->out.size - writer->block_start) / sizeof words));
  if (!writer->out.failed)
    memcpy(writer->out.data + writer->block_start - sizeof words, &words, sizeof words);
}

// Its operands are the numbers, and then the bytes of the name.
static void put_unabbreviated(RemarkWriter *writer, unsigned code, const uint64_t *numbers,
                              size_t count, const char *name) {
  put_fixed(writer, ID_UNABBREVIATED, writer->id_width);
  put_variable(writer, code, 6);
  put_variable(writer, count + strlen(name), 6);
  for (size_t i = 0; i < count; i++)
    put_variable(writer, numbers[i], 6);
  for (; *name; name++)
    put_variable(writer, (unsigned char)*name, 6);
}

static void define_abbreviation(RemarkWriter *writer, unsigned code) {
  const Layout *layout = &layouts[code];
  put_fixed(writer, ID_DEFINE_ABBREVIATION, writer->id_width);
  put_variable(writer, 1 + layout->count, 5);
  put_fixed(writer, true, 1); // The code is a literal.
  put_variable(writer, code, 8);
  for (const Field *field = layout->fields; field < layout->fields + layout->count; field++) {
    put_fixed(writer, false, 1);
    put_fixed(writer, field->kind, 3);
    if (field->kind != FIELD_BLOB)
      put_variable(writer, field->width, 5);
  }
}

static void describe_block(RemarkWriter *writer, uint64_t id, const char *name, unsigned first_code,
                           unsigned last_code) {
  put_unabbreviated(writer, INFO_SET_SUBJECT, &id, 1, "");
  put_unabbreviated(writer, INFO_BLOCK_NAME, NULL, 0, name);
  for (unsigned code = first_code; code <= last_code; code++) {
    put_unabbreviated(writer, INFO_RECORD_NAME, &(uint64_t){code}, 1, layouts[code].name);
    // LLVM repeats this, and so the same remarks give the same bytes from either writer.
    if (code == first_code)
      put_unabbreviated(writer, INFO_SET_SUBJECT, &id, 1, "");
    define_abbreviation(writer, code);
  }
}

// Each block's abbreviations were defined in the order of their codes.
static void put_abbreviation_id(RemarkWriter *writer, unsigned code) {
  unsigned first_code = code < RECORD_REMARK_HEADER ? RECORD_CONTAINER : RECORD_REMARK_HEADER;
  put_fixed(writer, ID_FIRST_DEFINED + code - first_code, writer->id_width);
}

void remark_writer_record(RemarkWriter *writer, unsigned code, const uint64_t *operands) {
  const Layout *layout = &layouts[code];
  for (size_t i = 0; i < layout->count; i++) {
    // Such as a line past 32 bits.
    if (layout->fields[i].kind == FIELD_FIXED && operands[i] >> layout->fields[i].width) {
      put_unabbreviated(writer, code, operands, layout->count, "");
      return;
    }
  }
  put_abbreviation_id(writer, code);
  for (size_t i = 0; i < layout->count; i++)
    if (layout->fields[i].kind == FIELD_FIXED)
      put_fixed(writer, operands[i], layout->fields[i].width);
    else
      put_variable(writer, operands[i], layout->fields[i].width);
}

void remark_writer_start(RemarkWriter *writer) {
  buffer_append(&writer->out, REMARK_MAGIC);
  begin_block(writer, BLOCK_INFO, INFO_ID_WIDTH);
  describe_block(writer, BLOCK_REMARK_META, "Meta", RECORD_CONTAINER, RECORD_STRING_TABLE);
  describe_block(writer, BLOCK_REMARK, "Remark", RECORD_REMARK_HEADER, RECORD_ARGUMENT);
  end_block(writer);
  begin_block(writer, BLOCK_REMARK_META, META_ID_WIDTH);
  remark_writer_record(writer, RECORD_CONTAINER,
                       (uint64_t[]){CONTAINER_VERSION_1, CONTAINER_REMARKS});
  remark_writer_record(writer, RECORD_REMARK_VERSION, (uint64_t[]){REMARK_VERSION});
  end_block(writer);
}

void remark_writer_begin_remark(RemarkWriter *writer) {
  begin_block(writer, BLOCK_REMARK, REMARK_ID_WIDTH);
}

void remark_writer_end_remark(RemarkWriter *writer) {
  end_block(writer);
}

bool remark_writer_end(RemarkWriter *writer, const Interner *strings, Error *error) {
  uint64_t size = 0;
  for (size_t i = 0; i < strings->keys.count; i++)
    size += strings->keys.items[i].size + 1;
  if (size > UINT32_MAX)
    return FAIL(error, ERROR_ANALYSIS_FAILED,
                "the remarks' distinct strings pass the 4 GiB that one bitstream file holds");
  begin_block(writer, BLOCK_REMARK_META, META_ID_WIDTH);
  put_abbreviation_id(writer, RECORD_STRING_TABLE);
  put_variable(writer, size, 6);
  align_to_word(writer);
  for (size_t i = 0; i < strings->keys.count; i++) {
    buffer_append(&writer->out, strings->keys.items[i]);
    buffer_append_byte(&writer->out, '\0');
  }
  for (; size % sizeof(uint32_t); size++)
    buffer_append_byte(&writer->out, '\0');
  end_block(writer);
  return true;
}
