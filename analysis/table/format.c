#include "analysis/table/format.h"

#include "analysis/base/escape.h"
#include "analysis/table/parquet_writer.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void format_real(Buffer *out, double real) {
  char digits[32];
  for (int precision = DBL_DIG; precision <= DBL_DECIMAL_DIG; precision++) {
    if (snprintf(digits, sizeof digits, "%.*g", precision, real) < 0) {
      out->failed = true;
      return;
    }
    if (strtod(digits, NULL) == real)
      break;
  }
  buffer_append(out, text_of(digits));
}

typedef signed char Block __attribute__((vector_size(16)));

// Bytes past ASCII are negative here, so one comparison finds them and the control characters.
#define IS_SPECIAL(bytes, separator)                                                               \
  (((bytes) < ' ') | ((bytes) == '"') | ((bytes) == '\\') | ((bytes) == (separator)))

// Whether the text can be copied as it is. Nearly all can, so this looks at a block at a time.
static inline bool is_plain(Text text, signed char separator) {
  if (text.size < sizeof(Block)) {
    for (size_t i = 0; i < text.size; i++)
      if (IS_SPECIAL((signed char)text.data[i], separator))
        return false;
    return true;
  }
  Block special = {0};
  for (size_t i = 0; i < text.size; i += sizeof(Block)) {
    Block block;
    memcpy(&block, text.data + smaller(i, text.size - sizeof block), sizeof block);
    special |= IS_SPECIAL(block, separator);
  }
  uint64_t halves[2];
  memcpy(halves, &special, sizeof halves);
  return (halves[0] | halves[1]) == 0;
}

static Text as_utf8(Buffer *out, Text text, Buffer *scratch) {
  if (text_is_utf8(text) && !memchr(text.data, '\0', text.size) &&
      !memchr(text.data, '\\', text.size))
    return text;
  scratch->size = 0;
  escape_bytes(scratch, text);
  out->failed |= scratch->failed;
  return buffer_text(scratch);
}

static void append_json_escaped(Buffer *out, Text utf8) {
  size_t start = 0;
  for (size_t i = 0; i < utf8.size; i++) {
    unsigned char byte = (unsigned char)utf8.data[i];
    if (byte >= ' ' && byte != '"' && byte != '\\')
      continue;
    buffer_append(out, text_slice(utf8, start, i));
    if (byte < ' ')
      buffer_printf(out, "\\u%04x", byte);
    else
      buffer_append(out, byte == '"' ? TEXT("\\\"") : TEXT("\\\\"));
    start = i + 1;
  }
  buffer_append(out, text_from(utf8, start));
}

void format_json_text(Buffer *out, Text text, Buffer *scratch) {
  buffer_append_byte(out, '"');
  if (is_plain(text, '"'))
    buffer_append(out, text);
  else
    append_json_escaped(out, as_utf8(out, text, scratch));
  buffer_append_byte(out, '"');
}

static bool consume_digits(Text *text) {
  size_t count = 0;
  while (count < text->size && text->data[count] >= '0' && text->data[count] <= '9')
    count++;
  *text = text_from(*text, count);
  return count > 0;
}

// Digits, then perhaps a fraction, then perhaps an exponent.
static bool is_magnitude(Text text) {
  if (!consume_digits(&text) || (text_consume(&text, TEXT(".")) && !consume_digits(&text)))
    return false;
  if (!text_consume(&text, TEXT("e")) && !text_consume(&text, TEXT("E")))
    return text.size == 0;
  if (!text_consume(&text, TEXT("-")))
    text_consume(&text, TEXT("+"));
  return consume_digits(&text) && text.size == 0;
}

static bool is_formula(Text text) {
  if (text.size == 0)
    return false;
  char first = text.data[0];
  if (first == '-')
    return !is_magnitude(text_from(text, 1));
  return first == '=' || first == '+' || first == '@' || first == '\t' || first == '\r';
}

static bool needs_quotes(Text text) {
  return memchr(text.data, ',', text.size) || memchr(text.data, '"', text.size) ||
         memchr(text.data, '\n', text.size) || memchr(text.data, '\r', text.size);
}

void format_csv_text(Buffer *out, Text text, bool guard, Buffer *scratch) {
  bool guarded = guard && is_formula(text);
  if (!guarded && is_plain(text, ',')) {
    buffer_append(out, text);
    return;
  }
  Text quote = needs_quotes(text) ? TEXT("\"") : TEXT("");
  buffer_append(out, quote);
  if (guarded)
    buffer_append_byte(out, '\'');
  // Text that is special only for its commas, as demangled names are, is UTF-8 already.
  buffer_append_doubling(out, is_plain(text, '"') ? text : as_utf8(out, text, scratch), '"');
  buffer_append(out, quote);
}

struct Formatter {
  Schema schema;
  TableStyle style;
  Text null;
  Text booleans[2];
  Text *keys; // For JSON: each column's name, quoted, with its colon.
  ParquetWriter *parquet;
  bool has_rows;
  Buffer scratch;
};

static void release(void *resource) {
  buffer_free(&((Formatter *)resource)->scratch);
}

static bool prepare_keys(Formatter *formatter, Arena *arena, Error *error) {
  formatter->keys = ARENA_NEW(arena, Text, formatter->schema.count, error);
  if (!formatter->keys)
    return false;
  SCOPED(buffer_free) Buffer key = {0};
  for (size_t i = 0; i < formatter->schema.count; i++) {
    key.size = 0;
    format_json_text(&key, text_of(formatter->schema.columns[i].name), &formatter->scratch);
    buffer_append_byte(&key, ':');
    formatter->keys[i] = buffer_text(&key);
    if (!buffer_check(&key, error) || !arena_keep(arena, &formatter->keys[i], error))
      return false;
  }
  return true;
}

Formatter *formatter_new(Schema schema, TableStyle style, Arena *arena, Error *error) {
  if (style.format == FORMAT_RAW && (schema.count != 1 || !type_is_text(schema.columns[0].type))) {
    FAIL(error, ERROR_STORE_DAMAGED, "a file result is not a table of one text column");
    return NULL;
  }
  Formatter *formatter = ARENA_NEW(arena, Formatter, 1, error);
  if (!formatter || !arena_adopt(arena, formatter, release, error))
    return NULL;
  bool is_csv = style.format == FORMAT_CSV;
  bool capital = is_csv && style.capital_booleans;
  *formatter = (Formatter){
      .schema = schema,
      .style = style,
      .null = is_csv ? TEXT("") : TEXT("null"),
      .booleans = {text_of(capital ? "False" : "false"), text_of(capital ? "True" : "true")}};
  if (style.format == FORMAT_PARQUET)
    return (formatter->parquet = parquet_writer_new(schema, NULL, arena, error)) ? formatter : NULL;
  return prepare_keys(formatter, arena, error) ? formatter : NULL;
}

static void append_text(Formatter *formatter, Text text, Buffer *out) {
  if (formatter->style.format == FORMAT_CSV)
    format_csv_text(out, text, !formatter->style.exact, &formatter->scratch);
  else
    format_json_text(out, text, &formatter->scratch);
}

static void append_value(Formatter *formatter, ColumnType type, const Value *value, Buffer *out) {
  if (value->is_null || (type == TYPE_REAL && !isfinite(value->real)))
    buffer_append(out, formatter->null);
  else if (type_is_text(type))
    append_text(formatter, value->text, out);
  else if (type == TYPE_INTEGER)
    buffer_append_integer(out, value->integer);
  else if (type == TYPE_UNSIGNED)
    buffer_append_unsigned(out, value->natural);
  else if (type == TYPE_REAL)
    format_real(out, value->real);
  else
    buffer_append(out, formatter->booleans[value->integer != 0]);
}

// Readers pass over a blank line, so a lone empty cell is written in quotes.
static void end_csv_line(Buffer *out, size_t line_start) {
  buffer_append(out, out->size == line_start ? TEXT("\"\"\n") : TEXT("\n"));
}

static void append_csv_header(Formatter *formatter, Buffer *out) {
  size_t start = out->size;
  for (size_t i = 0; i < formatter->schema.count; i++) {
    if (i > 0)
      buffer_append_byte(out, ',');
    append_text(formatter, text_of(formatter->schema.columns[i].name), out);
  }
  end_csv_line(out, start);
}

// The numbers below 1,000, each with a comma.
// clang-format off
#define TEN(p) p "0,", p "1,", p "2,", p "3,", p "4,", p "5,", p "6,", p "7,", p "8,", p "9,"
#define NINETY(p) TEN(p "1"), TEN(p "2"), TEN(p "3"), TEN(p "4"), TEN(p "5"), TEN(p "6"), \
                  TEN(p "7"), TEN(p "8"), TEN(p "9")
#define HUNDRED(p) TEN(p "0"), NINETY(p)
enum { SMALL_CELL_SIZE = 4 };
static const char small_cells[][SMALL_CELL_SIZE + 1] = {
    TEN(""), NINETY(""), HUNDRED("1"), HUNDRED("2"), HUNDRED("3"), HUNDRED("4"), HUNDRED("5"),
    HUNDRED("6"), HUNDRED("7"), HUNDRED("8"), HUNDRED("9")};
// clang-format on

// Most cells of a wide table are small counts. This writes a run of them after one check for room,
// and returns how many there were. It copies as many bytes for each, since a branch on the number
// of digits would often be mispredicted.
static size_t append_small_cells(const Column *columns, const Value *row, size_t count,
                                 Buffer *out) {
  char *end = buffer_reserve(out, SMALL_CELL_SIZE * count);
  size_t size = 0;
  size_t i = 0;
  for (; end && i < count && columns[i].type == TYPE_INTEGER && !row[i].is_null &&
         row[i].natural < COUNT_OF(small_cells);
       i++) {
    uint64_t number = row[i].natural;
    memcpy(end + size, small_cells[number], SMALL_CELL_SIZE);
    size += 2 + (number >= 10) + (number >= 100);
  }
  out->size += size;
  return i;
}

static void append_csv_row(Formatter *formatter, const Value *row, Buffer *out) {
  const Column *columns = formatter->schema.columns;
  size_t count = formatter->schema.count;
  size_t start = out->size;
  for (size_t i = 0; i < count; i++) {
    i += append_small_cells(columns + i, row + i, count - 1 - i, out);
    append_value(formatter, columns[i].type, &row[i], out);
    if (i + 1 < count)
      buffer_append_byte(out, ',');
  }
  end_csv_line(out, start);
}

static void append_json_header(Formatter *formatter, Buffer *out) {
  buffer_append(out, TEXT("{\"columns\":["));
  for (size_t i = 0; i < formatter->schema.count; i++) {
    const Column *column = &formatter->schema.columns[i];
    buffer_append(out, i > 0 ? TEXT(",{\"name\":") : TEXT("{\"name\":"));
    append_text(formatter, text_of(column->name), out);
    buffer_printf(out, ",\"type\":\"%s\"}", column_type_name(column->type));
  }
  buffer_append(out, TEXT("],\"rows\":["));
}

static void append_json_row(Formatter *formatter, const Value *row, Buffer *out) {
  buffer_append_byte(out, '{');
  for (size_t i = 0; i < formatter->schema.count; i++) {
    if (i > 0)
      buffer_append_byte(out, ',');
    buffer_append(out, formatter->keys[i]);
    append_value(formatter, formatter->schema.columns[i].type, &row[i], out);
  }
  buffer_append_byte(out, '}');
}

void formatter_begin(Formatter *formatter, Buffer *out) {
  if (formatter->style.format == FORMAT_CSV && !formatter->style.lacks_header)
    append_csv_header(formatter, out);
  else if (formatter->style.format == FORMAT_JSON)
    append_json_header(formatter, out);
}

void formatter_row(Formatter *formatter, const Value *row, Buffer *out) {
  switch (formatter->style.format) {
  case FORMAT_CSV:
    append_csv_row(formatter, row, out);
    break;
  case FORMAT_JSON:
    buffer_append(out, formatter->has_rows ? TEXT(",\n") : TEXT("\n"));
    append_json_row(formatter, row, out);
    break;
  case FORMAT_NDJSON:
    append_json_row(formatter, row, out);
    buffer_append_byte(out, '\n');
    break;
  case FORMAT_PARQUET:
    parquet_write_row(formatter->parquet, row, out);
    break;
  case FORMAT_RAW:
    buffer_append(out, row[0].is_null ? TEXT("") : row[0].text);
    break;
  }
  formatter->has_rows = true;
}

void formatter_end(Formatter *formatter, uint64_t total_rows, Buffer *out) {
  if (formatter->parquet)
    parquet_write_end(formatter->parquet, out);
  if (formatter->style.format != FORMAT_JSON)
    return;
  buffer_append(out, TEXT("\n],\"total_rows\":"));
  buffer_append_unsigned(out, total_rows);
  buffer_append(out, TEXT("}\n"));
}
