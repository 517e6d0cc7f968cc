// Cuts a unit into documents for the two parsers, and finds the way on after damage.
#include "analysis/read/remark.h"

#include "analysis/read/remark_yaml_parsers.h"
#include "analysis/read/yaml_chunk.h"

typedef struct {
  const RemarkSink *sink;
  Text stream;
  const char *at; // Always the start of a line.
  const char *end;
  // Lines are counted only to report damage, each time from where the last count stopped.
  size_t counted_bytes;
  size_t counted_breaks;
  YamlScanner scanner;
  ParsedRemark parsed;
} Reader;

static void reader_free(Reader *reader) {
  yaml_scanner_free(&reader->scanner);
  array_free(&reader->parsed.arguments);
}

size_t remark_yaml_count_breaks(Text text) {
  size_t count = 0;
  size_t at = 0;
  while (text.size - at >= CHUNK_SIZE) {
    Chunk sums = {0};
    for (unsigned round = 0; round < UINT8_MAX && text.size - at >= CHUNK_SIZE; round++) {
      sums -= (Chunk)(chunk_load(text.data + at) == '\n');
      at += CHUNK_SIZE;
    }
    for (unsigned lane = 0; lane < CHUNK_SIZE; lane++)
      count += sums[lane];
  }
  for (; at < text.size; at++)
    count += text.data[at] == '\n';
  return count;
}

static size_t line_number(Reader *reader, const char *place) {
  size_t offset = (size_t)(place - reader->stream.data);
  reader->counted_breaks +=
      remark_yaml_count_breaks(text_slice(reader->stream, reader->counted_bytes, offset));
  reader->counted_bytes = offset;
  return reader->counted_breaks + 1;
}

static const char *next_line(const Reader *reader, const char *at) {
  const char *line_end = yaml_line_end(at, reader->end);
  return line_end + (line_end < reader->end);
}

// Files joined by cat keep their BOMs, so any line between remarks may start with one.
static Text from_line(const Reader *reader, const char *line) {
  return text_without_bom(yaml_span(line, reader->end));
}

static bool starts_with_marker(Text text, Text marker) {
  return text_consume(&text, marker) && (text.size == 0 || yaml_is_space(text.data[0]));
}

// Reports the damage at `place`, and moves to the first remark after the reader's line.
static void skip_damage(Reader *reader, const char *place, Error *damage) {
  error_add_context(damage, "line %zu", line_number(reader, place));
  reader->sink->on_damage(reader->sink->context, damage);
  do
    reader->at = next_line(reader, reader->at);
  while (reader->at < reader->end &&
         !text_starts_with(from_line(reader, reader->at), TEXT("--- !")));
}

// YAML lets nothing, not even a quoted string, run past a line that starts with a marker.
static const char *find_document_end(const Reader *reader) {
  const char *line = next_line(reader, reader->at);
  for (; line < reader->end; line = next_line(reader, line)) {
    Text rest = from_line(reader, line);
    if (starts_with_marker(rest, TEXT("...")) || starts_with_marker(rest, TEXT("---")))
      break;
  }
  return line;
}

static bool deliver(Reader *reader, Error *error) {
  Remark *remark = &reader->parsed.remark;
  remark->arguments = reader->parsed.arguments.items;
  remark->argument_count = reader->parsed.arguments.count;
  return reader->sink->on_remark(reader->sink->context, remark, error);
}

// For a remark that runs to the end of the file. A last line that has no line end, and closes no
// quote or bracket, may have lost part of a name or number.
static bool check_unmarked_end(Reader *reader, Error *error) {
  char last = reader->end[-1];
  if (last != '\n' && last != '\'' && last != '"' && last != '}' && last != ']')
    return YAML_FAIL(error, "the file ends in the middle of a line");
  reader->sink->on_warning(reader->sink->context,
                           "the last remark has no closing '...', so the file may be cut short");
  return true;
}

// Two compilers that write one file leave runs of NUL in it, which YAML does not allow.
static bool check_no_nul(YamlScanner *scanner, Text document, Error *error) {
  const char *nul = memchr(document.data, '\0', document.size);
  if (nul)
    scanner->at = nul;
  return !nul || YAML_FAIL(error, "the remark has a NUL byte");
}

static bool read_document(Reader *reader, Error *error) {
  YamlScanner *scanner = &reader->scanner;
  const char *end = find_document_end(reader);
  Text document = yaml_span(from_line(reader, reader->at).data, end);
  yaml_scanner_start(scanner, document);
  scanner->at += strlen("---");
  yaml_skip_space(scanner);
  bool is_empty = scanner->at == end;
  bool ends_file = end == reader->stream.data + reader->stream.size;
  if (check_no_nul(scanner, document, error) &&
      (is_empty || remark_yaml_parse(scanner, &reader->parsed, error)) &&
      (!ends_file || check_unmarked_end(reader, error))) {
    reader->at = end;
    return is_empty || deliver(reader, error);
  }
  if (error->code != ERROR_BAD_REMARKS)
    return false;
  Error damage = *error;
  error->code = ERROR_NONE;
  skip_damage(reader, scanner->at < end ? scanner->at : end - 1, &damage);
  return true;
}

// Between remarks there may be end markers, directives, comments and empty lines.
static void skip_line_between(Reader *reader) {
  const char *next = next_line(reader, reader->at);
  Text line = text_without_bom(yaml_span(reader->at, next));
  if (starts_with_marker(line, TEXT("...")))
    line = text_from(line, strlen("..."));
  line = text_trim(line);
  if (line.size == 0 || line.data[0] == '#' || text_starts_with(line, TEXT("%YAML "))) {
    reader->at = next;
    return;
  }
  Error damage;
  error_set(&damage, ERROR_BAD_REMARKS, "expected '--- !' to start a remark, found '%.*s'",
            TEXT_ARGS(line));
  skip_damage(reader, reader->at, &damage);
}

static bool read_next(Reader *reader, Error *error) {
  size_t size = remark_yaml_parse_quickly(yaml_span(reader->at, reader->end), &reader->parsed);
  if (size) {
    reader->at += size;
    return deliver(reader, error);
  }
  if (starts_with_marker(from_line(reader, reader->at), TEXT("---")))
    return read_document(reader, error);
  skip_line_between(reader);
  return true;
}

bool remark_yaml_read(const Input *input, const RemarkSink *sink, Error *error) {
  Text unit = text_slice(input->stream, input->begin, input->end);
  SCOPED(reader_free)
  Reader reader = {.sink = sink,
                   .stream = input->stream,
                   .counted_breaks = input->lines_before,
                   .at = unit.data,
                   .end = unit.data + unit.size,
                   .parsed.drops_arguments = sink->ignores_arguments};
  while (reader.at < reader.end)
    if (!read_next(&reader, error))
      return false;
  return true;
}
