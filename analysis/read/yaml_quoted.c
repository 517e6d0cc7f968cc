// Scalars in single and double quotes.
#include "analysis/read/yaml_scanner.h"

static void append_utf8(Buffer *out, uint32_t character) {
  static const uint8_t leads[] = {0x00, 0xC0, 0xE0, 0xF0};
  unsigned following = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
  buffer_append_byte(out, (char)(leads[following] | character >> 6 * following));
  while (following--)
    buffer_append_byte(out, (char)(0x80 | (character >> 6 * following & 0x3F)));
}

static bool take_hex(YamlScanner *scanner, unsigned digits, uint32_t *value, Error *error) {
  *value = 0;
  for (unsigned i = 0; i < digits; i++, scanner->at++) {
    char digit = yaml_peek(scanner, 0);
    int letter = digit | ('a' - 'A');
    if (digit >= '0' && digit <= '9')
      *value = *value << 4 | (uint32_t)(digit - '0');
    else if (letter >= 'a' && letter <= 'f')
      *value = *value << 4 | (uint32_t)(letter - 'a' + 10);
    else
      return YAML_FAIL(error, "an escape needs %u hexadecimal digits", digits);
  }
  return true;
}

static bool decode_numbered_escape(YamlScanner *scanner, unsigned digits, Error *error) {
  enum { HIGH_SURROGATES = 0xD800, LOW_SURROGATES = 0xDC00, SURROGATES_END = 0xE000 };
  uint32_t character = 0;
  if (!take_hex(scanner, digits, &character, error))
    return false;
  // Writers of JSON spell a character past U+FFFF as two escapes.
  if (character >= HIGH_SURROGATES && character < LOW_SURROGATES &&
      text_starts_with(yaml_span(scanner->at, scanner->end), TEXT("\\u"))) {
    uint32_t low = 0;
    scanner->at += 2;
    if (!take_hex(scanner, 4, &low, error))
      return false;
    if (low >= LOW_SURROGATES && low < SURROGATES_END)
      character = 0x10000 + ((character - HIGH_SURROGATES) << 10) + (low - LOW_SURROGATES);
  }
  if (character > 0x10FFFF || (character >= HIGH_SURROGATES && character < SURROGATES_END))
    return YAML_FAIL(error, "an escape names U+%X, which is no character", character);
  append_utf8(&scanner->decoding, character);
  return true;
}

// With the cursor after the backslash.
static bool decode_escape(YamlScanner *scanner, Error *error) {
  static const struct {
    char letter;
    uint16_t character;
  } escapes[] = {{'n', '\n'},   {'"', '"'},    {'\\', '\\'}, {'t', '\t'}, {'\t', '\t'},
                 {'r', '\r'},   {'0', 0},      {'a', '\a'},  {'b', '\b'}, {'v', '\v'},
                 {'f', '\f'},   {'e', 0x1B},   {' ', ' '},   {'/', '/'},  {'N', 0x0085},
                 {'_', 0x00A0}, {'L', 0x2028}, {'P', 0x2029}};
  char letter = yaml_peek(scanner, 0);
  if (letter == '\n' || letter == '\r') {
    for (size_t breaks = yaml_skip_breaks(scanner); breaks > 1; breaks--)
      buffer_append_byte(&scanner->decoding, '\n');
    return true;
  }
  scanner->at++;
  if (letter == 'x' || letter == 'u' || letter == 'U')
    return decode_numbered_escape(scanner, letter == 'x' ? 2 : letter == 'u' ? 4 : 8, error);
  for (size_t i = 0; i < COUNT_OF(escapes); i++) {
    if (escapes[i].letter == letter) {
      append_utf8(&scanner->decoding, escapes[i].character);
      return true;
    }
  }
  return YAML_FAIL(error, "'\\%c' is not an escape", letter);
}

// The bytes that stand for themselves.
static Text take_literal_run(YamlScanner *scanner, char quote) {
  const char *begin = scanner->at;
  const char *at = begin;
  while (at < scanner->end && *at != quote && *at != '\n' && (*at != '\\' || quote == '\''))
    at++;
  scanner->at = at;
  return yaml_span(begin, at);
}

static bool at_closing_quote(const YamlScanner *scanner, char quote) {
  return yaml_peek(scanner, 0) == quote && (quote == '"' || yaml_peek(scanner, 1) != quote);
}

// Decodes a run, and the line end, doubled quote or escape that stopped it.
static bool decode_run(YamlScanner *scanner, Text run, Error *error) {
  if (*scanner->at == '\n') {
    buffer_append(&scanner->decoding, yaml_trim_end(run));
    yaml_fold_breaks(scanner, yaml_skip_breaks(scanner));
    return true;
  }
  buffer_append(&scanner->decoding, run);
  if (*scanner->at++ == '\\')
    return decode_escape(scanner, error);
  buffer_append_byte(&scanner->decoding, *scanner->at++);
  return true;
}

bool yaml_read_quoted(YamlScanner *scanner, Text *value, Error *error) {
  const char *opening = scanner->at++;
  Text run = take_literal_run(scanner, *opening);
  while (!at_closing_quote(scanner, *opening)) {
    if (scanner->at == scanner->end) {
      scanner->at = opening;
      return YAML_FAIL(error, "a quote is never closed");
    }
    if (!decode_run(scanner, run, error))
      return false;
    run = take_literal_run(scanner, *opening);
  }
  scanner->at++;
  *value = run;
  if (run.data == opening + 1)
    return true;
  buffer_append(&scanner->decoding, run);
  return yaml_keep_decoded(scanner, value, error);
}
