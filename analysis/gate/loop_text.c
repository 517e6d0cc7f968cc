#include "analysis/gate/loop_text.h"

#include <ctype.h>
#include <xxhash.h>

enum { MOST_LINES = 60, MOST_WORDS = 400, TAB_WIDTH = 8 };

bool source_lines_index(Text text, Arena *arena, SourceLines *lines, Error *error) {
  size_t count = 1;
  for (size_t i = 0; i < text.size; i++)
    count += text.data[i] == '\n';
  *lines = (SourceLines){ARENA_NEW(arena, const char *, count + 1, error), 0};
  if (!lines->starts)
    return false;
  Text rest = text;
  for (Text line; text_next(&rest, '\n', &line); lines->count++)
    lines->starts[lines->count + 1] = rest.size ? rest.data : text.data + text.size;
  lines->starts[0] = text.data;
  return true;
}

static Text line_at(SourceLines lines, size_t index) {
  return (Text){lines.starts[index], (size_t)(lines.starts[index + 1] - lines.starts[index])};
}

uint64_t source_lines_hash(SourceLines lines, size_t index) {
  uint64_t hash = 0;
  for (size_t i = index; i < smaller(index + 2, lines.count); i++) {
    Text line = text_trim(line_at(lines, i));
    hash = XXH3_64bits_withSeed(line.data, line.size, hash);
  }
  return hash;
}

static size_t indent_of(Text line) {
  size_t width = 0;
  for (size_t i = 0; i < line.size && (line.data[i] == ' ' || line.data[i] == '\t'); i++)
    width += line.data[i] == '\t' ? TAB_WIDTH : 1;
  return width;
}

// These lines say nothing of where a block ends.
static bool is_neutral(Text line) {
  line = text_trim(line);
  return line.size == 0 || strchr("#{", line.data[0]) || text_starts_with(line, TEXT("//")) ||
         text_starts_with(line, TEXT("/*"));
}

// A compiler may place a loop at its pragma, and the branch of a do-while at its last line.
static Text extent_of(SourceLines lines, size_t first) {
  while (first + 1 < lines.count && text_starts_with(text_trim(line_at(lines, first)), TEXT("#")))
    first++;
  size_t indent = indent_of(line_at(lines, first));
  size_t end = first + 1;
  if (text_starts_with(text_trim(line_at(lines, first)), TEXT("}"))) {
    while (first > 0 && end - first < MOST_LINES &&
           (first + 1 == end || is_neutral(line_at(lines, first)) ||
            indent_of(line_at(lines, first)) > indent))
      first--;
  } else {
    while (end < lines.count && end - first < MOST_LINES &&
           (is_neutral(line_at(lines, end)) || indent_of(line_at(lines, end)) > indent))
      end++;
  }
  return (Text){lines.starts[first], (size_t)(lines.starts[end] - lines.starts[first])};
}

static bool is_word_byte(char byte) {
  return isalnum((unsigned char)byte) || byte == '_';
}

static void skip_past(Text *rest, Text end) {
  while (rest->size && !text_consume(rest, end))
    *rest = text_from(*rest, 1);
}

// A name, a number, or one other character. Empty at the end.
static Text next_word(Text *rest) {
  for (*rest = text_trim(*rest); rest->size; *rest = text_trim(*rest)) {
    if (text_consume(rest, TEXT("/*")))
      skip_past(rest, TEXT("*/"));
    else if (text_consume(rest, TEXT("//")) || text_consume(rest, TEXT("#")))
      skip_past(rest, TEXT("\n"));
    else
      break;
  }
  size_t size = 1;
  while (size < rest->size && is_word_byte(rest->data[0]) && is_word_byte(rest->data[size]))
    size++;
  Text word = text_slice(*rest, 0, size);
  *rest = text_from(*rest, size);
  return word;
}

static int compare_hashes(const void *left, const void *right) {
  uint32_t a = *(const uint32_t *)left;
  uint32_t b = *(const uint32_t *)right;
  return (a > b) - (a < b);
}

// The header ends with the bracket that closes "for (", or in Rust before the first brace.
bool loop_text_read(SourceLines lines, uint64_t line, Arena *arena, LoopText *text, Error *error) {
  *text = (LoopText){0};
  if (line == 0 || line > lines.count)
    return true;
  uint32_t hashes[MOST_WORDS];
  size_t count = 0;
  size_t header_count = 0;
  bool has_keyword = false;
  Text rest = extent_of(lines, line - 1);
  for (size_t depth = 0; count < MOST_WORDS && rest.size;) {
    Text word = next_word(&rest);
    has_keyword |= text_is(word, "for") || text_is(word, "while");
    depth += text_is(word, "(");
    depth -= text_is(word, ")") && depth > 0;
    if (has_keyword && !header_count && depth == 0 && (text_is(word, ")") || text_is(word, "{")))
      header_count = count;
    if (word.size && !strchr("()[]{};,", word.data[0]))
      hashes[count++] = (uint32_t)XXH3_64bits(word.data, word.size);
  }
  uint32_t *kept = ARENA_NEW(arena, uint32_t, count, error);
  if (!kept)
    return false;
  memcpy(kept, hashes, count * sizeof *kept);
  header_count = header_count < count ? header_count : 0;
  *text = (LoopText){{kept, header_count},
                     {kept + header_count, count - header_count},
                     .opening = source_lines_hash(lines, line - 1)};
  array_sort(text->header.hashes, text->header.count, sizeof *kept, compare_hashes);
  array_sort(text->body.hashes, text->body.count, sizeof *kept, compare_hashes);
  return true;
}

// Half of it is how much of the shorter is in the longer, since an edit often only adds to a loop.
static double words_likeness(Words one, Words other) {
  if (one.count == 0 || other.count == 0)
    return one.count == other.count;
  size_t shared = 0;
  for (size_t a = 0, b = 0; a < one.count && b < other.count;) {
    int order = compare_hashes(&one.hashes[a], &other.hashes[b]);
    shared += order == 0;
    a += order <= 0;
    b += order >= 0;
  }
  return (double)shared / (double)(one.count + other.count) +
         (double)shared / (double)smaller(one.count, other.count) / 2;
}

// Unrelated loops often have the same header.
double loop_text_likeness(const LoopText *one, const LoopText *other) {
  const double header_weight = 0.15;
  return header_weight * words_likeness(one->header, other->header) +
         (1 - header_weight) * words_likeness(one->body, other->body);
}
