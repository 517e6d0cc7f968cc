#include "analysis/table/format_cell.h"

#include "analysis/base/escape.h"

#include <float.h>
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
