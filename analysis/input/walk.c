#include "analysis/input/walk.h"

#include "analysis/base/buffer.h"
#include "analysis/base/file.h"
#include "analysis/read/language.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_WARNINGS = 20 };

void walk_free(Walk *walk) {
  file_close(&walk->spool);
  interner_free(&walk->visited);
  interner_free(&walk->provenance_keys);
  array_free(&walk->provenances);
  array_free(&walk->pointers);
  array_free(&walk->doubtful_counts);
  interner_free(&walk->site_totals);
}

void walk_progress(const Walk *walk, const char *name) {
  if (walk->request->on_progress)
    walk->request->on_progress(name);
}

// The units of one file share its path, and a module's name is most often the end of that path.
static bool keep_names(Listing *listing, Unit *unit, const char *name, Error *error) {
  const char *last =
      listing->units.count ? listing->units.items[listing->units.count - 1].stream.path : NULL;
  Text path = text_of(unit->stream.path);
  if (last && text_is(path, last))
    path.data = last;
  else if (!arena_keep(&listing->arena, &path, error))
    return false;
  unit->stream.path = path.data;
  unit->module = text_ends_with(path, text_of(name))
                     ? path.data + path.size - strlen(name)
                     : arena_string(&listing->arena, text_of(name), error);
  return unit->module != NULL;
}

static bool add_provenance(Walk *walk, const Provenance *stated, Error *error) {
  Provenance *kept = ARENA_NEW(&walk->listing->arena, Provenance, 1, error);
  if (!kept)
    return false;
  *kept = *stated;
  kept->facts[PROVENANCE_LANGUAGE] = language_named(stated->facts[PROVENANCE_LANGUAGE]);
  for (size_t i = 0; i < PROVENANCE_COUNT; i++)
    if (!arena_keep(&walk->listing->arena, &kept->facts[i], error))
      return false;
  return ARRAY_PUSH(&walk->provenances, kept, error);
}

static bool keep_provenance(Walk *walk, const Provenance *stated, Unit *unit, Error *error) {
  SCOPED(buffer_free) Buffer key = {0};
  for (size_t i = 0; i < PROVENANCE_COUNT; i++) {
    buffer_append(&key, KEY_OF(stated->facts[i].size));
    buffer_append(&key, stated->facts[i]);
  }
  size_t number = 0;
  if (!buffer_check(&key, error) ||
      !interner_add(&walk->provenance_keys, buffer_text(&key), &number, error) ||
      (number == walk->provenances.count && !add_provenance(walk, stated, error)))
    return false;
  unit->provenance = walk->provenances.items[number];
  return true;
}

bool walk_add(Walk *walk, const Place *place, Unit unit, Error *error) {
  Listing *listing = walk->listing;
  unit.project = walk->project;
  if (!keep_names(listing, &unit, place->name, error) ||
      (walk->wants_provenance && !keep_provenance(walk, &place->provenance, &unit, error)))
    return false;
  if (unit.companion) {
    Extent *companion = ARENA_NEW(&listing->arena, Extent, 1, error);
    if (!companion)
      return false;
    *companion = *unit.companion;
    companion->path = unit.stream.path;
    unit.companion = companion;
  }
  return ARRAY_PUSH(&listing->units, unit, error);
}

bool walk_add_whole(Walk *walk, const Place *place, InputKind kind, const Source *source,
                    Error *error) {
  Unit unit = {.kind = kind, .stream = source->extent, .end = source->extent.size};
  return walk_add(walk, place, unit, error);
}

bool walk_wants_source(const Walk *walk, const char *path) {
  const Interner *names = walk->request->source_names;
  size_t number = 0;
  return names && interner_find(names, text_basename(text_of(path)), &number);
}

bool walk_add_source(Walk *walk, const Place *place, const Source *source, Error *error) {
  Unit unit = {.project = walk->project, .stream = source->extent};
  return keep_names(walk->listing, &unit, place->name, error) &&
         ARRAY_PUSH(&walk->listing->sources, unit, error);
}

static bool ends_job(ErrorCode code) {
  return code == ERROR_INTERNAL || code == ERROR_MEMORY_LIMIT || code == ERROR_DISK_FULL ||
         code == ERROR_UNPACK_LIMIT || code == ERROR_CORPUS_CHANGED;
}

bool walk_fail(Walk *walk, const Place *place, Error *error) {
  if (ends_job(error->code))
    return false;
  Error *cause = ARENA_NEW(&walk->listing->arena, Error, 1, error);
  if (!cause)
    return false;
  *cause = *error;
  error->code = ERROR_NONE;
  return walk_add(walk, place, (Unit){.stream.path = "", .end = place->size, .failure = cause},
                  error);
}

bool walk_warn(Walk *walk, Error *error, const char *format, ...) {
  Listing *listing = walk->listing;
  if (listing->warnings.count == MAX_WARNINGS) {
    walk->unsaid_warnings++;
    return true;
  }
  char *warning = NULL;
  va_list arguments;
  va_start(arguments, format);
  int size = vasprintf(&warning, format, arguments);
  va_end(arguments);
  if (size < 0)
    return FAIL_MEMORY(error);
  return arena_adopt(&listing->arena, warning, free, error) &&
         ARRAY_PUSH(&listing->warnings, warning, error);
}

bool walk_skip(Walk *walk, const Place *place, Content content, const char *reason, Error *error) {
  Listing *listing = walk->listing;
  SkippedFile file = {walk->project, arena_string(&listing->arena, text_of(place->name), error),
                      reason ? reason : NOT_READ, place->size, content};
  return file.module && ARRAY_PUSH(&listing->skipped, file, error);
}

bool walk_skip_and_warn(Walk *walk, const Place *place, Content content, const char *reason,
                        Error *error) {
  return (reason = arena_string(&walk->listing->arena, text_of(reason), error)) &&
         walk_skip(walk, place, content, reason, error) &&
         walk_warn(walk, error, "skipped %.*s%s%s: %s", TEXT_ARGS(text_of(place->name)),
                   *walk->project ? " in project " : "", walk->project, reason);
}

bool walk_charge(Walk *walk, uint64_t members, uint64_t bytes, Error *error) {
  const ListingRequest *request = walk->request;
  if (request->corpus_dir)
    return true;
  if ((walk->members += members) > request->max_members)
    return FAIL(error, ERROR_UNPACK_LIMIT,
                "the upload has more members than the limit of %" PRIu64 " (max-members)",
                request->max_members);
  return (walk->unpacked_bytes += bytes) <= request->max_unpacked_bytes ||
         FAIL(error, ERROR_UNPACK_LIMIT,
              "the upload unpacks to more than the limit of %" PRIu64 " bytes (max-unpacked)",
              request->max_unpacked_bytes);
}

bool walk_check_nesting(const Walk *walk, const Place *place, Error *error) {
  return place->depth < walk->request->max_nesting ||
         FAIL(error, ERROR_UNPACK_LIMIT,
              "archives nest deeper than the limit of %" PRIu64 " (max-nesting) at %s",
              walk->request->max_nesting, place->name);
}

const char *path_join(Arena *arena, const char *directory, Text name, Error *error) {
  size_t size = strlen(directory);
  char *path = ARENA_NEW(arena, char, size + name.size + 2, error);
  if (!path)
    return NULL;
  char *end = stpcpy(path, directory);
  if (size && end[-1] != '/')
    *end++ = '/';
  memcpy(end, name.data, name.size);
  return path;
}
