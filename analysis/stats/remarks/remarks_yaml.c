// Remarks as one YAML file, laid out as LLVM 22 does it. The quoting of strings notes where they
// differ.
#include "analysis/base/buffer.h"
#include "analysis/stats/analysis.h"
#include "analysis/stats/remarks/walk.h"

// Spells strings in YAML as LLVM does, except where its spelling would not read back the same.
// This differs from LLVM 22 in four ways:
//  - LLVM writes any argument with two line ends as a "|" block, which may change the white space
//    at either end of it. We use double quotes wherever a block might.
//  - LLVM cuts a string at the first byte that is not UTF-8. YAML has no escape for a byte (\xFF is
//    the character U+00FF), so we put it between double quotes as it is, which LLVM accepts.
//  - LLVM leaves a file name with a comma unquoted, and then cannot read its own DebugLoc.
//  - LLVM escapes all that its Unicode tables call unprintable. We escape only the characters that
//    YAML forbids or gives a meaning; both spell the same string.

typedef enum { YAML_KEY, YAML_VALUE, YAML_FLOW_VALUE } YamlContext;

// Each can spell all that those before it can, and has all of their bits.
typedef enum { PLAIN = 0, SINGLE_QUOTES = 1, DOUBLE_QUOTES = 3 } Quoting;

static bool is_blank(char byte) {
  return byte == ' ' || byte == '\t';
}

static Quoting quoting_of_byte(char byte) {
  // The Quoting of each byte as a digit, 32 to a line.
  static const char digits[] = "33333333303333333333333333333333"
                               "01111111111100010000000000111111"
                               "10000000000000000000000000011100"
                               "10000000000000000000000000011113"
                               "33333333333333333333333333333333"
                               "33333333333333333333333333333333"
                               "33333333333333333333333333333333"
                               "33333333333333333333333333333333";
  return (Quoting)(digits[(unsigned char)byte] - '0');
}

static bool consume_one_of(Text *text, const char *bytes) {
  bool found = text->size && text->data[0] && strchr(bytes, text->data[0]);
  *text = text_from(*text, found);
  return found;
}

static bool consume_run_of(Text *text, const char *bytes) {
  size_t size = text->size;
  while (consume_one_of(text, bytes))
    continue;
  return text->size < size;
}

// By the core schema of YAML 1.2, for a text with no sign.
static bool is_number(Text text) {
  static const char digits[] = "0123456789";
  if (text_consume(&text, TEXT("0o")))
    return consume_run_of(&text, "01234567") && text.size == 0;
  if (text_consume(&text, TEXT("0x")))
    return consume_run_of(&text, "0123456789abcdefABCDEF") && text.size == 0;
  bool has_whole = consume_run_of(&text, digits);
  bool has_fraction = consume_one_of(&text, ".") && consume_run_of(&text, digits);
  if (!has_whole && !has_fraction)
    return false;
  if (!consume_one_of(&text, "eE"))
    return text.size == 0;
  consume_one_of(&text, "+-");
  return consume_run_of(&text, digits) && text.size == 0;
}

// Whether a YAML reader would take the plain text for a null, a boolean or a number.
static bool has_another_type(Text text) {
  static const char *const words[] = {"null",  "Null",  "NULL",  "true", "True", "TRUE",
                                      "false", "False", "FALSE", ".nan", ".NaN", ".NAN",
                                      ".inf",  ".Inf",  ".INF",  NULL};
  if ((text.size == 4 || text.size == 5) && text_is_among(text, words))
    return true;
  return text.data[0] <= '9' && is_number(text);
}

static Quoting quoting_of(Text text, YamlContext context) {
  Quoting quoting = text.size ? PLAIN : SINGLE_QUOTES;
  for (size_t i = 0; i < text.size; i++)
    quoting |= quoting_of_byte(text.data[i]);
  if (quoting != PLAIN)
    return quoting;
  char first = text.data[0];
  bool misread = first == '-' || first == ',' || is_blank(first) ||
                 is_blank(text.data[text.size - 1]) ||
                 (context == YAML_FLOW_VALUE && text_contains(text, TEXT(","))) ||
                 (context != YAML_KEY && has_another_type(text));
  return misread ? SINGLE_QUOTES : PLAIN;
}

static void write_single_quoted(Buffer *out, Text text) {
  buffer_append_byte(out, '\'');
  buffer_append_doubling(out, text, '\'');
  buffer_append_byte(out, '\'');
}

// The escape for the character that `text` starts with, if it has a name. It is then consumed.
static const char *consume_named(Text *text) {
  // clang-format off
  static const struct {
    Text character;
    const char *escape;
  } names[] = {
      {{"\n", 1}, "\\n"}, {{"\"", 1}, "\\\""}, {{"\\", 1}, "\\\\"}, {{"\t", 1}, "\\t"},
      {{"\r", 1}, "\\r"}, {{"\0", 1}, "\\0"},  {{"\a", 1}, "\\a"},  {{"\b", 1}, "\\b"},
      {{"\v", 1}, "\\v"}, {{"\f", 1}, "\\f"},  {{"\x1B", 1}, "\\e"},
      {{"\xC2\x85", 2}, "\\N"},         {{"\xC2\xA0", 2}, "\\_"},
      {{"\xE2\x80\xA8", 3}, "\\L"},     {{"\xE2\x80\xA9", 3}, "\\P"},
      {{"\xEF\xBB\xBF", 3}, "\\uFEFF"}, {{"\xEF\xBF\xBE", 3}, "\\uFFFE"},
      {{"\xEF\xBF\xBF", 3}, "\\uFFFF"}};
  // clang-format on
  for (size_t i = 0; i < COUNT_OF(names); i++)
    if (text->data[0] == names[i].character.data[0] && text_consume(text, names[i].character))
      return names[i].escape;
  return NULL;
}

// The size of the C0 or C1 control character that `text` starts with, or 0. Its last byte is its
// number.
static size_t control_size(Text text) {
  const unsigned char *bytes = (const unsigned char *)text.data;
  if (bytes[0] == 0xC2 && text.size > 1 && bytes[1] >= 0x80 && bytes[1] < 0xA0)
    return 2;
  return bytes[0] < ' ';
}

static void write_double_quoted(Buffer *out, Text text) {
  buffer_append_byte(out, '"');
  while (text.size) {
    const char *escape = consume_named(&text);
    if (escape) {
      buffer_append(out, text_of(escape));
      continue;
    }
    size_t control = control_size(text);
    if (control)
      buffer_printf(out, "\\x%02X", (unsigned char)text.data[control - 1]);
    else
      buffer_append_byte(out, text.data[0]);
    text = text_from(text, larger(control, 1));
  }
  buffer_append_byte(out, '"');
}

// On one line: plain, in single quotes or in double quotes.
static void yaml_write_scalar(Buffer *out, Text text, YamlContext context) {
  Quoting quoting = quoting_of(text, context);
  if (quoting == PLAIN)
    buffer_append(out, text);
  else if (quoting == SINGLE_QUOTES)
    write_single_quoted(out, text);
  else
    write_double_quoted(out, text);
}

// A block has no escapes, takes its indentation from its first line, and ends with one line end.
static bool suits_block(Text text) {
  if (!text_ends_with(text, TEXT("\n")) || text_ends_with(text, TEXT("\n\n")))
    return false;
  size_t first = 0;
  while (first < text.size && text.data[first] == '\n')
    first++;
  size_t line_ends = 0;
  for (size_t i = 0; i < text.size; i++)
    if (text.data[i] == '\n')
      line_ends++;
    else if (quoting_of_byte(text.data[i]) == DOUBLE_QUOTES)
      return false;
  return line_ends > 1 && !is_blank(text.data[first]);
}

// The value of a remark's argument, which may take the lines of a block.
static void yaml_write_argument_value(Buffer *out, Text text) {
  if (!suits_block(text)) {
    yaml_write_scalar(out, text, YAML_VALUE);
    return;
  }
  buffer_append(out, TEXT(" |"));
  for (Text line; text_next(&text, '\n', &line);) {
    buffer_append(out, TEXT("\n      "));
    buffer_append(out, line);
  }
}

// ---- Whole remarks

static const Parameter parameters[] = {REMARK_FILTER_PARAMETERS};

// A key and its colon are padded to KEY_WIDTH. A DebugLoc wraps once it is past WRAP_COLUMN.
enum { KEY_WIDTH = 17, WRAP_COLUMN = 70 };

static void write_spaces(Buffer *out, size_t count) {
  buffer_append(out, text_slice(TEXT("                                "), 0, count));
}

static void write_field(Buffer *out, Text padded_key, Text value) {
  buffer_append(out, padded_key);
  yaml_write_scalar(out, value, YAML_VALUE);
  buffer_append_byte(out, '\n');
}

static void write_location(Buffer *out, size_t indent, const RemarkLocation *location) {
  if (!location->present)
    return;
  size_t line_start = out->size;
  write_spaces(out, indent);
  buffer_append(out, TEXT("DebugLoc:        { File: "));
  yaml_write_scalar(out, location->file, YAML_FLOW_VALUE);
  const struct {
    Text key;
    uint64_t value;
  } numbers[] = {{TEXT("Line: "), location->line}, {TEXT("Column: "), location->column}};
  for (size_t i = 0; i < COUNT_OF(numbers); i++) {
    buffer_append(out, TEXT(", "));
    if (out->size - line_start > WRAP_COLUMN) {
      buffer_append_byte(out, '\n');
      line_start = out->size;
      write_spaces(out, indent + KEY_WIDTH + strlen("{ "));
    }
    buffer_append(out, numbers[i].key);
    buffer_append_unsigned(out, numbers[i].value);
  }
  buffer_append(out, TEXT(" }\n"));
}

static void write_argument(Buffer *out, const RemarkArgument *argument) {
  buffer_append(out, TEXT("  - "));
  yaml_write_scalar(out, argument->key, YAML_KEY);
  buffer_append_byte(out, ':');
  write_spaces(out, KEY_WIDTH - smaller(argument->key.size + 1, KEY_WIDTH - 1));
  yaml_write_argument_value(out, argument->value);
  buffer_append_byte(out, '\n');
  write_location(out, strlen("  - "), &argument->location);
}

static bool flush(Mapping *mapping, Error *error) {
  if (!buffer_check(&mapping->scratch, error))
    return false;
  map_bytes(mapping, buffer_text(&mapping->scratch));
  mapping->scratch.size = 0;
  return true;
}

static bool write_remark(void *context, const Remark *remark, Error *error) {
  Mapping *mapping = context;
  Buffer *out = &mapping->scratch;
  buffer_append(out, TEXT("--- !"));
  buffer_append(out, text_of(remark_type_tag(remark->type)));
  write_field(out, TEXT("\nPass:            "), remark->pass);
  write_field(out, TEXT("Name:            "), remark->name);
  write_location(out, 0, &remark->location);
  write_field(out, TEXT("Function:        "), remark->function);
  if (remark->has_hotness) {
    buffer_append(out, TEXT("Hotness:         "));
    buffer_append_unsigned(out, remark->hotness);
    buffer_append_byte(out, '\n');
  }
  if (remark->argument_count)
    buffer_append(out, TEXT("Args:\n"));
  for (size_t i = 0; i < remark->argument_count; i++)
    write_argument(out, &remark->arguments[i]);
  buffer_append(out, TEXT("...\n"));
  return out->size < 32 * KIB || flush(mapping, error);
}

static const char *obstacle(const Remark *remark) {
  for (size_t i = 0; i < remark->argument_count; i++)
    if (text_equal(remark->arguments[i].key, TEXT("DebugLoc")))
      return "an argument named DebugLoc";
  return NULL;
}

static bool map(Mapping *mapping, Error *error) {
  static const RemarkFormat format = {obstacle, write_remark, "YAML"};
  return conversion_map(mapping, &format, mapping, error) && flush(mapping, error);
}

static bool finish(Finishing *finishing, UNUSED Error *error) {
  for (const Value *row; (row = finish_next(finishing));)
    finish_bytes(finishing, row[ORIGIN_COLUMN_COUNT].text);
  remarks_warn(finishing, finishing->settings);
  return true;
}

ANALYSIS(remarks_yaml) = {
    .name = "remarks_yaml",
    .version = 1,
    .help = "The optimization remarks of all the inputs that pass the filters, as one YAML file. "
            "It replaces llvm-remarkutil filter and bitstream2yaml.",
    .parameters = PARAMETERS_OF(parameters),
    .media_type = "application/yaml",
    // The rows are a copy of the input, which would push more useful entries out of the cache.
    .uncached = true,
    .plan = {.reads = READS_REMARKS, .cost = 4, .prepare = remark_filter_as_settings},
    .map = map,
    .finish = finish,
};
