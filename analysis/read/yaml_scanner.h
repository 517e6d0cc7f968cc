// A cursor in one YAML document, and the scalars that it can read there.
// Bad syntax is ERROR_BAD_REMARKS, and leaves the cursor on the line to blame.
#pragma once

#include "analysis/base/arena.h"
#include "analysis/base/buffer.h"

typedef struct {
  const char *at;
  const char *end;
  const char *line;        // The start of the cursor's line.
  const char *first_token; // Equals `at` where only indentation comes before the cursor.
  Buffer decoding;         // The scalar being decoded.
  Arena decoded;           // The scalars of this document that differ from their source.
} YamlScanner;

// The mapping or sequence that the cursor is in, which decides where a scalar ends.
typedef struct {
  bool flow; // It is in brackets.
  bool is_sequence;
  bool started;
  ptrdiff_t indent; // The column of a block collection's entries.
} YamlCollection;

#define YAML_FAIL(error, ...) FAIL(error, ERROR_BAD_REMARKS, __VA_ARGS__)

void yaml_scanner_free(YamlScanner *scanner);
// Moves to another document, and drops the scalars of the last one.
void yaml_scanner_start(YamlScanner *scanner, Text document);
// Moves past white space, line ends and comments.
void yaml_skip_space(YamlScanner *scanner);

// A key and its colon, with the cursor on the key.
MUST_CHECK bool yaml_read_key(YamlScanner *scanner, Text *key, Error *error);
// A value of `parent` in any style. One that is left out is empty.
MUST_CHECK bool yaml_read_scalar(YamlScanner *scanner, const YamlCollection *parent, Text *value,
                                 Error *error);

// The styles of scalar, each with the cursor on its first byte.
MUST_CHECK bool yaml_read_quoted(YamlScanner *scanner, Text *value, Error *error);
MUST_CHECK bool yaml_read_block(YamlScanner *scanner, ptrdiff_t parent_indent, Text *value,
                                Error *error);

// Moves past white space and line ends, and gives the number of line ends.
size_t yaml_skip_breaks(YamlScanner *scanner);
// Appends what line ends inside a scalar stand for: one is a space, and each further one is kept.
void yaml_fold_breaks(YamlScanner *scanner, size_t breaks);
// Makes `value` a lasting copy of `decoding`, and empties that.
MUST_CHECK bool yaml_keep_decoded(YamlScanner *scanner, Text *value, Error *error);

// The carriage return of a CRLF counts as trailing white space.
static inline bool yaml_is_blank(char byte) {
  return byte == ' ' || byte == '\t' || byte == '\r';
}

// The byte `ahead` of the cursor. The end of the document reads as a line end.
static inline char yaml_peek(const YamlScanner *scanner, size_t ahead) {
  if (ahead < (size_t)(scanner->end - scanner->at))
    return scanner->at[ahead];
  return '\n';
}

static inline bool yaml_is_space(char byte) {
  return byte == '\n' || yaml_is_blank(byte);
}

// Whether the cursor is on `indicator` with white space after it, as in "- " and ": ".
static inline bool yaml_at_indicator(const YamlScanner *scanner, char indicator) {
  return yaml_peek(scanner, 0) == indicator && yaml_is_space(yaml_peek(scanner, 1));
}

static inline ptrdiff_t yaml_column(const YamlScanner *scanner) {
  return scanner->at - scanner->line;
}

static inline Text yaml_span(const char *begin, const char *end) {
  return (Text){begin, (size_t)(end - begin)};
}

// The first line end from `at` on, or `end`.
static inline const char *yaml_line_end(const char *at, const char *end) {
  const char *found = memchr(at, '\n', (size_t)(end - at));
  return found ? found : end;
}

static inline Text yaml_trim_end(Text text) {
  while (text.size && yaml_is_blank(text.data[text.size - 1]))
    text.size--;
  return text;
}
