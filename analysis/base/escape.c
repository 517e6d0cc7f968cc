#include "analysis/base/escape.h"

enum { ESCAPE_SIZE = 4 };

static int hex_digit(char c) {
  if (c >= '0' && c <= '9')
    return c - '0';
  return c >= 'A' && c <= 'F' ? c - 'A' + 10 : -1;
}

// Whether the text starts with an escape that escape_bytes could have written.
static bool read_escape(Text text, char *byte) {
  if (text.size < ESCAPE_SIZE || !text_starts_with(text, TEXT("\\x")))
    return false;
  int high = hex_digit(text.data[2]);
  int low = hex_digit(text.data[3]);
  *byte = (char)(high * 16 + low);
  return high >= 0 && low >= 0 && (high >= 8 || *byte == '\0' || *byte == '\\');
}

void escape_bytes(Buffer *out, Text bytes) {
  while (bytes.size > 0) {
    char ignored = 0;
    size_t size = text_character_size(bytes);
    if (size == 0 || bytes.data[0] == '\0' || read_escape(bytes, &ignored))
      buffer_printf(out, "\\x%02X", (unsigned char)bytes.data[0]);
    else
      buffer_append(out, text_slice(bytes, 0, size));
    bytes = text_from(bytes, larger(size, 1));
  }
}

void unescape_bytes(Buffer *out, Text escaped) {
  while (escaped.size > 0) {
    char byte = 0;
    bool is_escape = read_escape(escaped, &byte);
    buffer_append(out, is_escape ? (Text){&byte, 1} : text_slice(escaped, 0, 1));
    escaped = text_from(escaped, is_escape ? ESCAPE_SIZE : 1);
  }
}
