// White space, keys and plain scalars.
#include "analysis/read/yaml_scanner.h"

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
