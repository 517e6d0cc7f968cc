// White space, keys and plain scalars.
#include "analysis/read/yaml_scanner.h"

// Scalars in single and double quotes.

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

// Block scalars: the lines under a "|", which keeps their ends, or a ">", which folds them.

typedef struct {
  bool folded;
  char chomping;    // '-' drops the last line end, '+' keeps all of them, and 0 keeps one.
  ptrdiff_t indent; // Of the content; 0 until it is known.
} BlockStyle;

typedef struct {
  Text text; // Without its line end.
  ptrdiff_t indent;
  bool is_empty;
  const char *next;
} Line;

static Line line_at(const char *at, const char *end) {
  const char *line_end = yaml_line_end(at, end);
  Line line = {.text = yaml_span(at, line_end), .next = line_end + (line_end < end)};
  if (text_ends_with(line.text, TEXT("\r")))
    line.text.size--;
  while ((size_t)line.indent < line.text.size && at[line.indent] == ' ')
    line.indent++;
  line.is_empty = (size_t)line.indent == line.text.size;
  return line;
}

// Leaves the cursor at the start of the next line.
static bool read_header(YamlScanner *scanner, ptrdiff_t parent_indent, BlockStyle *style,
                        Error *error) {
  *style = (BlockStyle){.folded = *scanner->at++ == '>'};
  for (; !yaml_is_space(yaml_peek(scanner, 0)); scanner->at++) {
    char byte = *scanner->at;
    if ((byte == '-' || byte == '+') && !style->chomping)
      style->chomping = byte;
    else if (byte >= '1' && byte <= '9' && !style->indent)
      style->indent = parent_indent + (byte - '0');
    else
      break;
  }
  Line rest = line_at(scanner->at, scanner->end);
  Text comment = text_trim(rest.text);
  if (comment.size && comment.data[0] != '#')
    return YAML_FAIL(error, "a block scalar's text must start on the next line");
  scanner->at = rest.next;
  return true;
}

// YAML goes by the first line, but LLVM also writes blocks whose first line starts with spaces of
// its own. The least indentation serves both.
static ptrdiff_t detect_indent(const YamlScanner *scanner, ptrdiff_t parent_indent) {
  ptrdiff_t least = PTRDIFF_MAX;
  for (const char *at = scanner->at; at < scanner->end;) {
    Line line = line_at(at, scanner->end);
    if (!line.is_empty && line.indent < least) {
      if (line.indent <= parent_indent || (least != PTRDIFF_MAX && at[line.indent] == '#'))
        break;
      least = line.indent;
    }
    at = line.next;
  }
  return least;
}

static void append_breaks(YamlScanner *scanner, size_t breaks) {
  while (breaks--)
    buffer_append_byte(&scanner->decoding, '\n');
}

// Gives the number of line ends after the last text, which are not appended.
static size_t decode_lines(YamlScanner *scanner, const BlockStyle *style) {
  size_t breaks = 0;
  bool last_folds = false;
  while (scanner->at < scanner->end) {
    Line line = line_at(scanner->at, scanner->end);
    if (!line.is_empty && line.indent < style->indent)
      break;
    Text content = text_from(line.text, (size_t)style->indent);
    if (content.size) {
      bool folds = style->folded && !yaml_is_blank(content.data[0]);
      if (folds && last_folds)
        yaml_fold_breaks(scanner, breaks);
      else
        append_breaks(scanner, breaks);
      buffer_append(&scanner->decoding, content);
      last_folds = folds;
      breaks = 0;
    }
    breaks++;
    scanner->at = line.next;
  }
  return breaks;
}

bool yaml_read_block(YamlScanner *scanner, ptrdiff_t parent_indent, Text *value, Error *error) {
  BlockStyle style;
  if (!read_header(scanner, parent_indent, &style, error))
    return false;
  if (!style.indent)
    style.indent = detect_indent(scanner, parent_indent);
  size_t breaks = decode_lines(scanner, &style);
  if (style.chomping == '+')
    append_breaks(scanner, breaks);
  else if (!style.chomping && scanner->decoding.size)
    append_breaks(scanner, 1);
  scanner->line = scanner->at;
  yaml_skip_breaks(scanner);
  scanner->first_token = scanner->at;
  return yaml_keep_decoded(scanner, value, error);
}

void yaml_scanner_free(YamlScanner *scanner) {
  buffer_free(&scanner->decoding);
  arena_free(&scanner->decoded);
}

void yaml_scanner_start(YamlScanner *scanner, Text document) {
  scanner->at = scanner->line = document.data;
  scanner->end = document.data + document.size;
  scanner->first_token = NULL;
  scanner->decoding.size = 0;
  arena_free(&scanner->decoded);
}

size_t yaml_skip_breaks(YamlScanner *scanner) {
  size_t breaks = 0;
  const char *at = scanner->at;
  for (; at < scanner->end && yaml_is_space(*at); at++) {
    if (*at == '\n') {
      scanner->line = at + 1;
      breaks++;
    }
  }
  scanner->at = at;
  if (breaks)
    scanner->first_token = at;
  return breaks;
}

static bool at_comment(const YamlScanner *scanner) {
  return yaml_peek(scanner, 0) == '#' &&
         (scanner->at == scanner->line || yaml_is_blank(scanner->at[-1]));
}

void yaml_skip_space(YamlScanner *scanner) {
  yaml_skip_breaks(scanner);
  while (at_comment(scanner)) {
    scanner->at = yaml_line_end(scanner->at, scanner->end);
    yaml_skip_breaks(scanner);
  }
}

void yaml_fold_breaks(YamlScanner *scanner, size_t breaks) {
  if (breaks == 1)
    buffer_append_byte(&scanner->decoding, ' ');
  for (; breaks > 1; breaks--)
    buffer_append_byte(&scanner->decoding, '\n');
}

bool yaml_keep_decoded(YamlScanner *scanner, Text *value, Error *error) {
  *value = buffer_text(&scanner->decoding);
  scanner->decoding.size = 0;
  return buffer_check(&scanner->decoding, error) && arena_keep(&scanner->decoded, value, error);
}

static bool is_one_of(char byte, Text set) {
  return memchr(set.data, byte, set.size) != NULL;
}

// LLVM leaves a file name such as a,b.c unquoted even in braces. So a comma there ends a value only
// if a key, a comment or the end of the line or collection follows it.
static bool comma_ends_value(const YamlScanner *scanner) {
  size_t ahead = 1;
  while (yaml_is_blank(yaml_peek(scanner, ahead)))
    ahead++;
  if (is_one_of(yaml_peek(scanner, ahead), TEXT("\n#}]")))
    return true;
  while (!is_one_of(yaml_peek(scanner, ahead), TEXT("\n,:}]")))
    ahead++;
  return yaml_peek(scanner, ahead) == ':';
}

static bool at_plain_end(const YamlScanner *scanner, bool flow) {
  switch (yaml_peek(scanner, 0)) {
  case '\n':
    return true;
  case ':':
    return yaml_at_indicator(scanner, ':');
  case '#':
    return at_comment(scanner);
  case ',':
    return flow && comma_ends_value(scanner);
  case '{':
  case '}':
  case '[':
  case ']':
    return flow;
  default:
    return false;
  }
}

static Text take_plain_line(YamlScanner *scanner, bool flow) {
  const char *begin = scanner->at;
  while (!at_plain_end(scanner, flow))
    scanner->at++;
  return yaml_trim_end(yaml_span(begin, scanner->at));
}

// Moves to the next line of a plain scalar and gives the line ends before it, or 0 if it has none.
static size_t continue_plain(YamlScanner *scanner, const YamlCollection *parent) {
  size_t breaks = yaml_skip_breaks(scanner);
  bool inside = parent->flow || yaml_column(scanner) > parent->indent;
  return inside && !at_plain_end(scanner, parent->flow) ? breaks : 0;
}

static bool read_plain(YamlScanner *scanner, const YamlCollection *parent, Text *value,
                       Error *error) {
  *value = take_plain_line(scanner, parent->flow);
  size_t breaks = continue_plain(scanner, parent);
  if (breaks == 0)
    return true;
  buffer_append(&scanner->decoding, *value);
  for (; breaks; breaks = continue_plain(scanner, parent)) {
    yaml_fold_breaks(scanner, breaks);
    buffer_append(&scanner->decoding, take_plain_line(scanner, parent->flow));
  }
  return yaml_keep_decoded(scanner, value, error);
}

static bool at_quote(const YamlScanner *scanner) {
  return yaml_peek(scanner, 0) == '\'' || yaml_peek(scanner, 0) == '"';
}

bool yaml_read_key(YamlScanner *scanner, Text *key, Error *error) {
  const char *begin = scanner->at;
  // LLVM never quotes a key, so brackets and commas in one are just text.
  if (!at_quote(scanner))
    *key = take_plain_line(scanner, false);
  else if (!yaml_read_quoted(scanner, key, error))
    return false;
  while (yaml_is_blank(yaml_peek(scanner, 0)))
    scanner->at++;
  if (yaml_peek(scanner, 0) != ':')
    return YAML_FAIL(error, "expected a key and a colon, found '%.*s'",
                     TEXT_ARGS(yaml_trim_end(yaml_span(begin, scanner->at))));
  scanner->at++;
  return true;
}

static bool value_is_left_out(const YamlScanner *scanner, const YamlCollection *parent) {
  if (scanner->at == scanner->end)
    return true;
  if (parent->flow)
    return *scanner->at == ',' || *scanner->at == '}';
  return scanner->at == scanner->first_token && yaml_column(scanner) <= parent->indent;
}

bool yaml_read_scalar(YamlScanner *scanner, const YamlCollection *parent, Text *value,
                      Error *error) {
  yaml_skip_space(scanner);
  *value = TEXT("");
  if (value_is_left_out(scanner, parent))
    return true;
  if (at_quote(scanner))
    return yaml_read_quoted(scanner, value, error);
  char first = *scanner->at;
  if (!parent->flow && (first == '|' || first == '>'))
    return yaml_read_block(scanner, parent->indent, value, error);
  if (is_one_of(first, TEXT(",[]{}#&*!|>%@`")) || yaml_at_indicator(scanner, '-') ||
      yaml_at_indicator(scanner, '?'))
    return YAML_FAIL(error, "expected a string, found '%c'", first);
  return read_plain(scanner, parent, value, error);
}
