#include "analysis/input/description.h"

#include "analysis/base/json.h"
#include "analysis/input/contents.h"
#include "analysis/read/language.h"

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

// What the folder states about its modules. Every one of these files is optional.
typedef struct {
  Provenance shared;
  const json_t *licenses;
} Statements;

// A damaged one leaves the modules usable, so it is a warning.
static bool read_statement(Walk *walk, const Folder *folder, const char *name, Arena *arena,
                           const json_t **statement, Error *error) {
  Text text;
  Error damage;
  *statement = read_file(folder, name, arena, &text, &damage)
                   ? json_adopt(arena, json_parse(text, &damage), &damage)
                   : NULL;
  return *statement || damage.code == ERROR_MISSING_INPUT ||
         walk_warn(walk, error, "licences are not known, as %s in project '%s' cannot be read: %s",
                   name, walk->project, damage.message);
}

// It is named as the dataset's own package_source is.
static Text package_of(const json_t *manifest, Arena *arena) {
  const json_t *sources = json_object_get(manifest, "sources");
  const json_t *last = json_array_get(sources, json_array_size(sources) - 1);
  if (last)
    return text_of(
        json_string_at(last, json_object_get(last, "repo_url") ? "repo_url" : "archive_url"));
  const char *target =
      json_string_at(json_array_get(json_object_get(manifest, "targets"), 0), "name");
  Error ignored;
  const char *package = *target ? arena_printf(arena, &ignored, "spack:%s", target) : NULL;
  return text_of(package ? package : target);
}

static bool read_statements(Walk *walk, const Folder *folder, Arena *arena, Statements *statements,
                            Error *error) {
  const json_t *manifest = NULL;
  if (!read_statement(walk, folder, MANIFEST_NAME, arena, &manifest, error))
    return false;
  statements->shared.facts[PROVENANCE_LICENSE] = text_of(json_string_at(manifest, "license"));
  statements->shared.facts[PROVENANCE_PACKAGE] = package_of(manifest, arena);
  return read_statement(walk, folder, LICENSES_NAME, arena, &statements->licenses, error);
}

static bool read_provenance(const Folder *folder, const Statements *statements, const char *module,
                            Arena *arena, Provenance *provenance, Error *error) {
  Text stem = {module, strlen(module) - strlen(".bc")};
  const json_t *own = json_object_getn(statements->licenses, stem.data, stem.size);
  *provenance = statements->shared;
  if (json_is_string(json_array_get(own, 0)))
    provenance->facts[PROVENANCE_LICENSE] = text_of(json_string_value(json_array_get(own, 0)));
  if (json_is_string(json_array_get(own, 3)))
    provenance->facts[PROVENANCE_PACKAGE] = text_of(json_string_value(json_array_get(own, 3)));
  const char *path = arena_printf(arena, error, "%.*s.cmd", (int)stem.size, stem.data);
  Text arguments;
  if (!path || !read_file(folder, path, arena, &arguments, error))
    return error->code == ERROR_MISSING_INPUT;
  provenance->facts[PROVENANCE_LANGUAGE] = language_of_command(arguments);
  return true;
}

static bool list_entry(Walk *walk, const Folder *folder, const Statements *statements,
                       const char *entry, Interner *seen, Error *error) {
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
  else if ((!walk->wants_provenance ||
            read_provenance(folder, statements, path, &scratch, &place.provenance, error)) &&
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
  Statements statements = {0};
  if (walk->wants_provenance && !read_statements(walk, folder, scratch, &statements, error))
    return false;
  SCOPED(interner_free) Interner seen = {0};
  for (size_t i = 0; i < json_array_size(modules); i++) {
    const char *entry = json_string_value(json_array_get(modules, i));
    if (!entry)
      return FAIL(error, ERROR_BAD_JSON, "entry %zu of \"modules\" is not a string", i + 1);
    if (!list_entry(walk, folder, &statements, entry, &seen, error))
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
