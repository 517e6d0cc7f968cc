// Cuts a large YAML remark file between functions, so that all the cores can read it.
#include "analysis/input/contents.h"
#include "analysis/read/remark_yaml.h"

#define PIECE_SIZE (2 * MIB)
#define LARGEST_PIECE (3 * MIB)
#define SEARCH_STRIDE (16 * KIB)

// Where the first remark after `position` starts, or the end of the text.
static size_t next_remark(Text text, size_t position) {
  Text rest = text_from(text, position);
  for (Text line; text_next(&rest, '\n', &line);)
    if (text_starts_with(rest, TEXT("--- !")))
      break;
  return text.size - rest.size;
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

// The last of the remarks, about `stride` bytes apart from `begin` on, that are all of `function`.
static size_t last_of_function(Text text, size_t begin, Text function, size_t stride) {
  for (size_t next = 0; (next = next_remark(text, begin + stride)) < text.size; begin = next)
    if (!text_equal(function, function_at(text, next)))
      break;
  return begin;
}

// A change of function after `position`, or the end of the text. One function can have megabytes
// of remarks, and the other cores wait meanwhile, so the search starts with long strides.
static size_t next_cut(Text text, size_t position) {
  size_t begin = next_remark(text, position);
  Text function = function_at(text, begin);
  begin = last_of_function(text, begin, function, SEARCH_STRIDE);
  return next_remark(text, last_of_function(text, begin, function, 0));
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
  bool travels = walk->request->for_parcels && !source->extent.stamp;
  uint64_t lines = 0;
  for (Unit unit = {.kind = KIND_YAML_REMARKS, .stream = source->extent}; unit.end < text.size;) {
    unit.begin = unit.end;
    unit.continues = unit.begin > 0;
    unit.end = text.size - unit.begin > LARGEST_PIECE ? next_cut(text, unit.begin + PIECE_SIZE)
                                                      : text.size;
    walk_progress(walk, place->name);
    if (!walk_add(walk, place, travels ? detached(unit, source, text, &lines) : unit, error))
      return false;
  }
  return true;
}
