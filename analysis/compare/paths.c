#include "analysis/compare/paths.h"

#include "analysis/names/stable_name.h"

enum { LONGEST_ENDING = 32 }; // In components.

typedef struct {
  const Paths *paths;
  size_t components; // Of the ending that this round compares; 0 for the whole path.
  // Directories known to have the same name in the other build, which so are no build directory.
  Interner lasting[SIDE_COUNT];
} Search;

void paths_free(Paths *paths) {
  interner_free(&paths->stable[SIDE_BASE]);
  interner_free(&paths->stable[SIDE_HEAD]);
  buffer_free(&paths->scratch);
}

static void search_free(Search *search) {
  interner_free(&search->lasting[SIDE_BASE]);
  interner_free(&search->lasting[SIDE_HEAD]);
}

bool paths_add(Paths *paths, Side side, Text path, size_t *number, Error *error) {
  paths->scratch.size = 0;
  stable_path_append(&paths->scratch, path);
  return buffer_check(&paths->scratch, error) &&
         interner_add(&paths->stable[side], buffer_text(&paths->scratch), number, error);
}

static Text path_of(const Search *search, Side side, size_t item) {
  return search->paths->stable[side].keys.items[item];
}

static bool starts_component(Text path, size_t at) {
  return at == 0 || path.data[at - 1] == '/';
}

static bool ending_key(const void *context, Side side, size_t item, Buffer *key) {
  const Search *search = context;
  Text path = path_of(search, side, item);
  size_t start = search->components ? path.size : 0;
  size_t found = 0;
  while (start > 0 && found < search->components)
    found += starts_component(path, --start);
  buffer_append(key, text_from(path, start));
  return found == search->components;
}

// The size of the whole components that both end with.
static size_t shared_ending(Text a, Text b) {
  size_t shared = 0;
  for (size_t size = 1;
       size <= smaller(a.size, b.size) && a.data[a.size - size] == b.data[b.size - size]; size++)
    if (starts_component(a, a.size - size) && starts_component(b, b.size - size))
      shared = size;
  return shared;
}

// "a/util.c" is not "b/util.c" if both builds have "a/main.c".
static bool differ_by_build_directory(const void *context, size_t base, size_t head) {
  const Search *search = context;
  Text paths[] = {path_of(search, SIDE_BASE, base), path_of(search, SIDE_HEAD, head)};
  size_t shared = shared_ending(paths[SIDE_BASE], paths[SIDE_HEAD]);
  size_t unused = 0;
  for (Side side = 0; side < SIDE_COUNT; side++)
    if (interner_find(&search->lasting[side], text_slice(paths[side], 0, paths[side].size - shared),
                      &unused))
      return false;
  return true;
}

static bool note_lasting(Search *search, Side side, Error *error) {
  const Pairs *pairs = &search->paths->pairs;
  for (size_t item = 0; item < pairs->count[side]; item++) {
    if (pairs->partner[side][item] == NO_PARTNER)
      continue;
    Text path = path_of(search, side, item);
    size_t shared = shared_ending(path, path_of(search, !side, pairs->partner[side][item]));
    size_t unused = 0;
    for (size_t end = path.size, noted = 0; end > path.size - shared && noted < LONGEST_ENDING;
         end--)
      if (starts_component(path, end)) {
        noted++;
        if (!interner_add(&search->lasting[side], text_slice(path, 0, end), &unused, error))
          return false;
      }
  }
  return true;
}

static bool pair_by_ending(Search *search, Pairs *pairs, size_t components, Error *error) {
  size_t before = pairs->paired;
  search->components = components;
  return pairs_round(pairs,
                     (Round){PAIR_IF_ONE_LEFT, ending_key, differ_by_build_directory, search},
                     error) &&
         (pairs->paired == before ||
          (note_lasting(search, SIDE_BASE, error) && note_lasting(search, SIDE_HEAD, error)));
}

bool paths_pair(Paths *paths, Arena *arena, Error *error) {
  Pairs *pairs = &paths->pairs;
  if (!pairs_start(pairs, paths->stable[SIDE_BASE].keys.count, paths->stable[SIDE_HEAD].keys.count,
                   arena, error))
    return false;
  if (pairs->count[SIDE_BASE] == 1 && pairs->count[SIDE_HEAD] == 1) {
    pairs_join(pairs, 0, 0);
    return true;
  }
  SCOPED(search_free) Search search = {.paths = paths};
  if (!pair_by_ending(&search, pairs, 0, error))
    return false;
  for (size_t components = LONGEST_ENDING; components > 0; components--)
    if (!pair_by_ending(&search, pairs, components, error))
      return false;
  return true;
}
