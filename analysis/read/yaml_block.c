// Block scalars: the lines under a "|", which keeps their ends, or a ">", which folds them.
#include "analysis/read/yaml_scanner.h"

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
