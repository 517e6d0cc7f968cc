// Cuts a large YAML remark file between functions, so that all the cores can read it.
#include "analysis/base/buffer.h"
#include "analysis/input/contents.h"
#include "analysis/read/remark.h"

#define PIECE_SIZE (2 * MIB)
#define LARGEST_PIECE (3 * MIB)
#define SEARCH_STRIDE (16 * KIB)

// Where the first remark after `position` starts, or the end of the text. Few other lines have the
// tag's "!", so looking for it passes a whole remark in one step.
static size_t next_remark(Text text, size_t position) {
  const Text lead = TEXT("\n--- ");
  Text rest = text_from(text, position);
  for (Text before; text_next(&rest, '!', &before);)
    if (text_ends_with(before, lead) && before.data + before.size < text.data + text.size)
      return (size_t)(before.data - text.data) + before.size - strlen("--- ");
  return text.size;
}

static Text function_of(Text remark) {
  for (Text line; text_next(&remark, '\n', &line);) {
    line = text_trim(line);
    if (text_consume(&line, TEXT("Function:")))
      return text_trim(line);
  }
  return TEXT("");
}

static Text function_at(Text text, size_t begin) {
  return function_of(text_slice(text, begin, next_remark(text, begin)));
}

// The search looks at a few bytes in many places. Touching the mapping would make the kernel map
// and unmap every page around each place, which costs more than a small read.
typedef struct {
  Text text; // The whole file, for a remark that is too long for the window.
  Window window;
  Buffer function; // The one whose end is sought.
} Search;

static void search_free(Search *search) {
  buffer_free(&search->function);
}

// Finds the first remark after `position`, or the end of the file. The function's name lasts until
// the next call.
static bool sample(Search *search, size_t position, size_t *begin, Text *function, Error *error) {
  position = smaller(position, search->text.size);
  Text rest;
  if (!window_read(&search->window, position, WINDOW_SIZE, &rest, error))
    return false;
  // The window will do if it has the whole line that names the function.
  const char *last_break = memrchr(rest.data, '\n', rest.size);
  rest.size = last_break ? (size_t)(last_break - rest.data) : 0;
  size_t start = next_remark(rest, 0);
  *function = function_at(rest, start);
  if (function->size == 0) {
    rest = text_from(search->text, position);
    start = next_remark(rest, 0);
    *function = function_at(rest, start);
  }
  *begin = position + start;
  return true;
}

// Moves `last` through remarks about `stride` bytes apart while they are of the search's function.
// `next` is the first that is not, or the end of the file.
static bool pass_function(Search *search, size_t stride, size_t *last, size_t *next, Error *error) {
  for (Text function; sample(search, *last + stride, next, &function, error); *last = *next)
    if (*next == search->text.size || !text_equal(function, buffer_text(&search->function)))
      return true;
  return false;
}

// A change of function after `position`, or the end of the file. One function can have megabytes
// of remarks, and the other cores wait meanwhile, so the search starts with long strides.
static bool next_cut(Search *search, size_t position, size_t *cut, Error *error) {
  size_t last = 0;
  Text function;
  if (!sample(search, position, &last, &function, error))
    return false;
  search->function.size = 0;
  buffer_append(&search->function, function);
  return buffer_check(&search->function, error) &&
         pass_function(search, SEARCH_STRIDE, &last, cut, error) &&
         pass_function(search, 0, &last, cut, error);
}

// The piece with a stream of its own. The byte after it tells that the file goes on.
static Unit detached(Unit piece, const Source *source, Text text, uint64_t *lines) {
  uint64_t size = piece.end - piece.begin;
  piece.lines_before = *lines;
  *lines += remark_yaml_count_breaks(text_slice(text, piece.begin, piece.end));
  piece.stream = source_slice(source, piece.begin, size + 1).extent;
  piece.begin = 0;
  piece.end = size;
  return piece;
}

bool list_remark_pieces(Walk *walk, const Place *place, const Source *source, Error *error) {
  if (source->extent.size <= LARGEST_PIECE)
    return walk_add_whole(walk, place, KIND_YAML_REMARKS, source, error);
  SCOPED(arena_free) Arena scratch = {0};
  Text text;
  if (!source_map(source, &scratch, &text, error))
    return false;
  SCOPED(search_free) Search search = {.text = text};
  window_open(&search.window, source);
  bool travels = walk->request->for_runners && !source->extent.stamp;
  uint64_t lines = 0;
  for (Unit unit = {.kind = KIND_YAML_REMARKS, .stream = source->extent}; unit.end < text.size;) {
    unit.begin = unit.end;
    unit.continues = unit.begin > 0;
    size_t cut = text.size;
    if (text.size - unit.begin > LARGEST_PIECE &&
        !next_cut(&search, unit.begin + PIECE_SIZE, &cut, error))
      return false;
    unit.end = cut;
    walk_progress(walk, place->name);
    if (!walk_add(walk, place, travels ? detached(unit, source, text, &lines) : unit, error))
      return false;
  }
  return true;
}
