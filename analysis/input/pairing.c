#include "analysis/input/pairing.h"

#include "analysis/base/buffer.h"

// How well an object fits a file: a sum of these, where more is better.
enum { FIT_PATH_SUFFIX = 1, FIT_SAME_DIRECTORY = 2 };

// A remark file, and the object that fits it best so far.
typedef struct {
  Unit *unit;
  bool is_repeated; // Another file has the same name.
  unsigned fit;
  const RemarkPointer *pointer;
  const RemarkPointer *rival; // It fits as well, and has other strings.
} Candidate;

typedef struct {
  Interner names; // Of the candidates, each after its project and a NUL.
  ARRAY(Candidate) candidates;
  Buffer key;
} Pairing;

static void pairing_free(Pairing *pairing) {
  interner_free(&pairing->names);
  array_free(&pairing->candidates);
  buffer_free(&pairing->key);
}

bool pairing_note(Walk *walk, RemarkPointer pointer, Error *error) {
  Arena *arena = &walk->listing->arena;
  pointer.project = walk->project;
  pointer.object = arena_string(arena, text_of(pointer.object), error);
  pointer.section.path = arena_string(arena, text_of(pointer.section.path), error);
  return pointer.object && pointer.section.path && arena_keep(arena, &pointer.path, error) &&
         ARRAY_PUSH(&walk->pointers, pointer, error);
}

static Text key_of(Pairing *pairing, const char *project, Text directory, Text name) {
  pairing->key.size = 0;
  buffer_append(&pairing->key, text_of(project));
  buffer_append_byte(&pairing->key, '\0');
  buffer_append(&pairing->key, directory);
  buffer_append(&pairing->key, name);
  return buffer_text(&pairing->key);
}

static bool add_candidate(Pairing *pairing, Unit *unit, Error *error) {
  if (unit->failure || (unit->kind != KIND_BITSTREAM_REMARKS && unit->kind != KIND_EMPTY))
    return true;
  Text key = key_of(pairing, unit->project, TEXT(""), text_of(unit->module));
  size_t number = 0;
  if (!interner_add(&pairing->names, key, &number, error))
    return false;
  if (number == pairing->candidates.count)
    return ARRAY_PUSH(&pairing->candidates, (Candidate){.unit = unit}, error);
  pairing->candidates.items[number].is_repeated = true;
  return true;
}

static Candidate *find_named(Pairing *pairing, const char *project, Text directory, Text name) {
  size_t number = 0;
  return interner_find(&pairing->names, key_of(pairing, project, directory, name), &number)
             ? &pairing->candidates.items[number]
             : NULL;
}

// The file of the recorded name beside the object, or else the one that has most of the path.
static Candidate *find_candidate(Pairing *pairing, const RemarkPointer *pointer, unsigned *fit) {
  Text object = text_of(pointer->object);
  Text directory = text_slice(object, 0, object.size - text_basename(object).size);
  Candidate *beside =
      find_named(pairing, pointer->project, directory, text_basename(pointer->path));
  Candidate *on_path = NULL;
  Text suffix = pointer->path;
  for (Text dropped; !on_path && suffix.size > 0; text_next(&suffix, '/', &dropped))
    on_path = find_named(pairing, pointer->project, TEXT(""), suffix);
  *fit = !beside ? FIT_PATH_SUFFIX : FIT_SAME_DIRECTORY + (beside == on_path ? FIT_PATH_SUFFIX : 0);
  return beside ? beside : on_path;
}

// Copies of one object, as in two libraries, are no rivals.
static void offer(Candidate *candidate, const RemarkPointer *pointer, unsigned fit) {
  if (fit > candidate->fit) {
    candidate->fit = fit;
    candidate->pointer = pointer;
    candidate->rival = NULL;
  } else if (fit == candidate->fit &&
             !text_equal(KEY_OF(pointer->strings), KEY_OF(candidate->pointer->strings))) {
    candidate->rival = pointer;
  }
}

static bool match_pointer(Walk *walk, Pairing *pairing, const RemarkPointer *pointer,
                          Error *error) {
  unsigned fit = 0;
  Candidate *candidate = find_candidate(pairing, pointer, &fit);
  if (candidate && pointer->has_strings)
    offer(candidate, pointer, fit);
  if (!pointer->is_loose)
    return true;
  Place place = {.name = pointer->object, .size = pointer->object_size};
  walk->project = pointer->project;
  return candidate ? walk_skip(walk, &place, CONTENT_REMARK_OBJECT,
                               "it only gives a remark file its strings", error)
                   : walk_skip_and_warn(walk, &place, CONTENT_REMARK_OBJECT,
                                        content_advice(CONTENT_REMARK_OBJECT), error);
}

// A file that stays without a companion is still a bitstream. Only its remarks cannot be read.
static bool settle(Walk *walk, const Candidate *candidate, Error *error) {
  Arena *arena = &walk->listing->arena;
  Unit *unit = candidate->unit;
  if (!candidate->pointer)
    return true;
  if (candidate->is_repeated)
    return walk_warn(walk, error, "several files are named %s, so none is paired with %s",
                     unit->module, candidate->pointer->object);
  if (candidate->rival)
    return walk_warn(walk, error, "both %s and %s have strings for %s, so neither is used",
                     candidate->pointer->object, candidate->rival->object, unit->module);
  Extent *companion = ARENA_NEW(arena, Extent, 1, error);
  if (!companion)
    return false;
  *companion = candidate->pointer->section;
  unit->companion = companion;
  return true;
}

bool pairing_finish(Walk *walk, Error *error) {
  if (walk->pointers.count == 0)
    return true;
  SCOPED(pairing_free) Pairing pairing = {0};
  for (size_t i = 0; i < walk->listing->units.count; i++)
    if (!add_candidate(&pairing, &walk->listing->units.items[i], error))
      return false;
  for (size_t i = 0; i < walk->pointers.count; i++)
    if (!match_pointer(walk, &pairing, &walk->pointers.items[i], error))
      return false;
  if (!buffer_check(&pairing.key, error))
    return false;
  for (size_t i = 0; i < pairing.candidates.count; i++)
    if (!settle(walk, &pairing.candidates.items[i], error))
      return false;
  return true;
}
