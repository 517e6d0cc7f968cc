#include "analysis/input/listing.h"

#include "analysis/base/file.h"
#include "analysis/input/contents.h"
#include "analysis/input/dsym.h"
#include "analysis/input/number_files.h"
#include "analysis/input/pairing.h"
#include "analysis/input/tree.h"
#include "analysis/read/language.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>
#include <xxhash.h>

// Gives each input a name of its own, and puts the units in order.

// A unit's module as the walk named it. It is small, because a corpus may have millions.
typedef struct {
  const char *module;
  Unit *unit;
} Name;

static int compare_projects(const Unit *first, const Unit *second) {
  return first->project == second->project ? 0 : strcmp(first->project, second->project);
}

// An object's machine code shares its name with any bitcode or remarks in it, as no table has both.
static int compare_kinds(const Unit *first, const Unit *second) {
  return (first->kind == KIND_OBJECT) - (second->kind == KIND_OBJECT);
}

static int compare_names(const void *a, const void *b) {
  const Name *first = a;
  const Name *second = b;
  int order = compare_projects(first->unit, second->unit);
  order = order ? order : strcmp(first->module, second->module);
  return order ? order : compare_kinds(first->unit, second->unit);
}

static int compare_names_then_places(const void *a, const void *b) {
  const Unit *first = ((const Name *)a)->unit;
  const Unit *second = ((const Name *)b)->unit;
  int order = compare_names(a, b);
  return order ? order : (first > second) - (first < second);
}

static int compare_units(const void *a, const void *b) {
  const Unit *first = a;
  const Unit *second = b;
  int order = compare_projects(first, second);
  order = order ? order : strcmp(first->module, second->module);
  order = order ? order : compare_kinds(first, second);
  return order ? order : (first->begin > second->begin) - (first->begin < second->begin);
}

// A number that is part of another file's own name is passed over.
static bool number_repeats(const Name *names, size_t count, Arena *arena, Error *error) {
  size_t number = 1;
  for (size_t i = 1; i < count; i++) {
    Name name = names[i];
    if (compare_names(&names[i - 1], &name) != 0) {
      number = 1;
    } else if (name.unit->continues) {
      name.module = names[i - 1].unit->module;
    } else {
      do
        name.module = arena_printf(arena, error, "%s#%zu", names[i].module, ++number);
      while (name.module && bsearch(&name, names, count, sizeof name, compare_names));
    }
    if (!name.module)
      return false;
    name.unit->module = name.module;
  }
  return true;
}

// The second and later inputs with one name become NAME#2, NAME#3…, in the order they were found.
static bool name_and_sort_units(Listing *listing, Error *error) {
  SCOPED(array_free) ARRAY(Name) names = {0};
  for (size_t i = 0; i < listing->units.count; i++) {
    Unit *unit = &listing->units.items[i];
    if (!ARRAY_PUSH(&names, ((Name){unit->module, unit}), error))
      return false;
  }
  ARRAY_SORT(&names, compare_names_then_places);
  if (!number_repeats(names.items, names.count, &listing->arena, error))
    return false;
  array_free(&names); // The next sort takes as much memory again.
  ARRAY_SORT(&listing->units, compare_units);
  return true;
}

void listing_free(Listing *listing) {
  array_free(&listing->units);
  array_free(&listing->sources);
  array_free(&listing->skipped);
  array_free(&listing->warnings);
  arena_free(&listing->arena);
  *listing = (Listing){0};
}

// An input's name alone decides, so a sample is the same on any machine, and a larger one with the
// same seed holds the smaller.
static void take_sample(const ListingRequest *request, Listing *listing) {
  for (size_t i = 0; request->sample > 0 && i < listing->units.count; i++) {
    Unit *unit = &listing->units.items[i];
    uint64_t seed = XXH3_64bits_withSeed(unit->project, strlen(unit->project), request->seed);
    uint64_t draw = XXH3_64bits_withSeed(unit->module, strlen(unit->module), seed);
    if (!unit->skip_reason && (double)(draw >> 11) * 0x1p-53 >= request->sample)
      unit->skip_reason = NOT_SAMPLED;
  }
}

static bool list_uploads(Walk *walk, Error *error) {
  const ListingRequest *request = walk->request;
  if (!project_is_asked_for(walk, walk->project))
    return true;
  bool alone = request->upload_count == 1;
  for (size_t i = 0; i < request->upload_count; i++) {
    const UploadedFile *upload = &request->uploads[i];
    SCOPED(file_close) int file = open(upload->extent.path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
      return FAIL_SYSTEM(error, "cannot open the upload %s", upload->name);
    Place place = {
        .name = upload->name, .role = alone ? ROLE_ONLY : ROLE_LOOSE, .is_project = alone};
    if (!list_file(walk, &place, &(Source){file, .extent = upload->extent}, error))
      return false;
  }
  return true;
}

static int compare_skipped(const void *a, const void *b) {
  const SkippedFile *first = a;
  const SkippedFile *second = b;
  int order = first->project == second->project ? 0 : strcmp(first->project, second->project);
  order = order ? order : strcmp(first->module, second->module);
  return order ? order : (first->size > second->size) - (first->size < second->size);
}

bool listing_drop_skipped(Listing *listing, Error *error) {
  size_t kept = 0;
  for (size_t i = 0; i < listing->units.count; i++) {
    const Unit *unit = &listing->units.items[i];
    SkippedFile file = {unit->project, unit->module, unit->skip_reason, unit->end - unit->begin,
                        kind_content(unit->kind)};
    if (!unit->skip_reason)
      listing->units.items[kept++] = *unit;
    else if (unit->continues && listing->skipped.count > 0)
      listing->skipped.items[listing->skipped.count - 1].size += file.size;
    else if (!ARRAY_PUSH(&listing->skipped, file, error))
      return false;
  }
  listing->units.count = kept;
  ARRAY_SORT(&listing->skipped, compare_skipped);
  return true;
}

static bool count_unsaid_warnings(const Walk *walk, Error *error) {
  if (walk->unsaid_warnings == 0)
    return true;
  const char *warning = arena_printf(
      &walk->listing->arena, error,
      "skipped %" PRIu64 " more files for such reasons; the job's table of inputs names them",
      walk->unsaid_warnings);
  return warning && ARRAY_PUSH(&walk->listing->warnings, warning, error);
}

bool listing_make(const ListingRequest *request, Listing *listing, Error *error) {
  // Files take their ctime from the coarse clock, which lags the exact one.
  struct timespec now;
  if (clock_gettime(CLOCK_REALTIME_COARSE, &now) != 0)
    return FAIL_SYSTEM(error, "cannot read the clock");
  listing->newest_change = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
  SCOPED(walk_free)
  Walk walk = {.request = request, .listing = listing, .project = "", .spool = -1};
  if (request->language_filter && strcmp(request->language_filter, "none") != 0)
    walk.language = language_named(text_of(request->language_filter));
  walk.wants_provenance = request->wants_provenance || walk.language.size > 0;
  if (!(request->corpus_dir ? list_corpus(&walk, error) : list_uploads(&walk, error)) ||
      !pairing_finish(&walk, error) || !number_files_finish(&walk, error) ||
      !name_and_sort_units(listing, error) || !dsym_skip_repeats(&walk, error))
    return false;
  take_sample(request, listing);
  return listing_drop_skipped(listing, error) && count_unsaid_warnings(&walk, error);
}
