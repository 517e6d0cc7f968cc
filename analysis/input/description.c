#include "analysis/input/description.h"

#include "analysis/base/json.h"
#include "analysis/input/contents.h"

const char *path_tidy(Arena *arena, Text path, Error *error) {
  char *tidy = ARENA_NEW(arena, char, path.size + 1, error);
  if (!tidy)
    return NULL;
  char *end = tidy;
  for (Text component; text_next(&path, '/', &component);) {
    if (component.size == 0 || text_is(component, "."))
      continue;
    if (end != tidy)
      *end++ = '/';
    end = mempcpy(end, component.data, component.size);
  }
  return tidy;
}

static bool escapes(Text path) {
  if (text_starts_with(path, TEXT("/")))
    return true;
  for (Text component; text_next(&path, '/', &component);)
    if (text_is(component, ".."))
      return true;
  return false;
}

static bool read_file(const Folder *folder, const char *path, Arena *arena, Text *bytes,
                      Error *error) {
  Source source;
  return folder->open(folder->context, path, arena, &source, error) &&
         source_map(&source, arena, bytes, error);
}

// The .cmd file is optional.
static bool read_language(const Folder *folder, const char *module, Arena *arena,
                          Language *language, Error *error) {
  Text stem = {module, strlen(module) - strlen(".bc")};
  const char *path = arena_printf(arena, error, "%.*s.cmd", (int)stem.size, stem.data);
  Text arguments;
  if (!path || !read_file(folder, path, arena, &arguments, error))
    return error->code == ERROR_MISSING_INPUT;
  *language = language_of_command(arguments);
  return true;
}

static bool list_entry(Walk *walk, const Folder *folder, const char *entry, Interner *seen,
                       Error *error) {
  SCOPED(arena_free) Arena scratch = {0};
  const char *written = arena_printf(&scratch, error, "%s.bc", entry);
  if (!written)
    return false;
  bool outside = escapes(text_of(written));
  const char *path = outside ? written : path_tidy(&scratch, text_of(written), error);
  size_t known = seen->keys.count;
  size_t number = 0;
  if (!path || !interner_add(seen, text_of(path), &number, error))
    return false;
  if (number < known)
    return true;
  Place place = {.name = path_join(&scratch, folder->name, text_of(path), error),
                 .role = ROLE_LISTED,
                 .depth = folder->depth};
  if (!place.name)
    return false;
  Source source;
  if (outside)
    error_set(error, ERROR_OUTSIDE_ROOTS, "the path leads out of the project");
  else if ((walk->language == LANGUAGE_UNKNOWN ||
            read_language(folder, path, &scratch, &place.language, error)) &&
           folder->open(folder->context, path, &scratch, &source, error))
    return list_file(walk, &place, &source, error);
  error_add_context(error, "listed in " DESCRIPTION_NAME);
  return walk_fail(walk, &place, error);
}

static bool list_entries(Walk *walk, const Folder *folder, Arena *scratch, Error *error) {
  Text text;
  if (!read_file(folder, DESCRIPTION_NAME, scratch, &text, error))
    return false;
  SCOPED(json_release) json_t *description = json_parse(text, error);
  if (!description)
    return false;
  const json_t *modules = json_object_get(description, "modules");
  if (!json_is_array(modules))
    return FAIL(error, ERROR_BAD_JSON, "the description has no array named \"modules\"");
  SCOPED(interner_free) Interner seen = {0};
  for (size_t i = 0; i < json_array_size(modules); i++) {
    const char *entry = json_string_value(json_array_get(modules, i));
    if (!entry)
      return FAIL(error, ERROR_BAD_JSON, "entry %zu of \"modules\" is not a string", i + 1);
    if (!list_entry(walk, folder, entry, &seen, error))
      return false;
  }
  return true;
}

bool list_described(Walk *walk, const Folder *folder, Error *error) {
  SCOPED(arena_free) Arena scratch = {0};
  const char *name = path_join(&scratch, folder->name, TEXT(DESCRIPTION_NAME), error);
  return name && (list_entries(walk, folder, &scratch, error) ||
                  walk_fail(walk, &(Place){.name = name}, error));
}
