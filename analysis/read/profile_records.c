// A module's call paths, what they allocated, and the locality of its structures.
#include "analysis/read/profile_reader.h"

static size_t read_index(Reader *reader, size_t count) {
  uint64_t index = read_word(reader);
  if (index >= count)
    reject(reader, "a record names what its module does not have");
  return index < count ? index : 0;
}

static ProfileCaller read_caller(Reader *reader) {
  ProfileCaller caller = {.path_number = read_word(reader)};
  caller.call_index = read_word(reader);
  return caller;
}

static bool is_well(const Reader *reader) {
  return reader->failure.code == ERROR_NONE;
}

// Each of these reads a record, and keeps it unless its list has no room yet.

static void read_path(Reader *reader, ProfileModule *module) {
  ProfilePath path = {.number = read_word(reader)};
  path.caller = read_caller(reader);
  size_t function = read_index(reader, module->functions.count);
  size_t count = read_index(reader, module->counters.count + 1);
  if (!module->paths.items || !is_well(reader)) {
    read_bytes(reader, 2 * count * IRSTAT_WORD_SIZE);
    module->paths.count++;
    return;
  }
  path.function = &module->functions.items[function];
  path.values.items = ARENA_NEW(reader->arena, ProfilePathValue, count, &reader->failure);
  for (; path.values.items && path.values.count < count; path.values.count++) {
    ProfilePathValue *value = &path.values.items[path.values.count];
    value->counter = &module->counters.items[read_index(reader, module->counters.count)];
    value->value = read_word(reader);
  }
  module->paths.items[module->paths.count++] = path;
}

static void read_allocations(Reader *reader, ProfileModule *module) {
  ProfileAllocations allocations = {.caller = read_caller(reader)};
  size_t site = read_index(reader, module->sites.count);
  for (size_t i = 0; i < IRSTAT_FIGURE_COUNT; i++)
    allocations.figures[i] = read_word(reader);
  allocations.freed = read_word(reader);
  allocations.total_lifetime = read_word(reader);
  allocations.longest_lifetime = read_word(reader);
  if (module->allocations.items && is_well(reader)) {
    allocations.site = &module->sites.items[site];
    module->allocations.items[module->allocations.count] = allocations;
  }
  module->allocations.count++;
}

static const ProfileStructure *read_structure(Reader *reader, const ProfileModule *module) {
  const ProfileStructures lists[] = {module->sites, module->variables, module->accesses};
  size_t index = read_index(reader, lists[0].count + lists[1].count + lists[2].count);
  for (size_t i = 0; i < COUNT_OF(lists); index -= lists[i++].count)
    if (index < lists[i].count)
      return &lists[i].items[index];
  return NULL;
}

static void read_locality(Reader *reader, ProfileModule *module) {
  ProfileLocality locality = {.structure = read_structure(reader, module)};
  locality.distinct_bytes = read_word(reader);
  for (size_t i = 0; i < IRSTAT_REUSE_CLASSES; i++)
    locality.reuses[i] = read_word(reader);
  locality.measured_strides = read_word(reader);
  for (size_t i = 0; i < IRSTAT_STRIDES; i++) {
    locality.strides[i] = (int64_t)read_word(reader);
    locality.stride_counts[i] = read_word(reader);
  }
  if (module->localities.items)
    module->localities.items[module->localities.count] = locality;
  module->localities.count++;
}

static void read_each(Reader *reader, ProfileModule *module) {
  static void (*const readers[])(Reader *,
                                 ProfileModule *) = {[IRSTAT_RECORD_PATH] = read_path,
                                                     [IRSTAT_RECORD_ALLOCATIONS] = read_allocations,
                                                     [IRSTAT_RECORD_LOCALITY] = read_locality};
  while (reader->at < reader->end && is_well(reader))
    readers[read_index(reader, COUNT_OF(readers))](reader, module);
}

#define MAKE_ROOM(reader, list)                                                                    \
  ((list).items = arena_allocate((reader)->arena, (list).count, sizeof(__typeof__(*(list).items)), \
                                 &(reader)->failure),                                              \
   (list).count = 0)

// The first reading only counts them.
void read_records(Reader *reader, ProfileModule *module) {
  size_t begin = reader->at;
  read_each(reader, module);
  if (!is_well(reader))
    return;
  MAKE_ROOM(reader, module->paths);
  MAKE_ROOM(reader, module->allocations);
  MAKE_ROOM(reader, module->localities);
  reader->at = begin;
  read_each(reader, module);
}

// ---- Joining the modules

static bool fail_paths(Error *error) {
  return FAIL(error, ERROR_BAD_PROFILE,
              "the profile is damaged: its call paths do not fit together");
}

// `paths` are those that the caller may be, by their numbers.
static bool link_caller(ProfileCaller *caller, ProfilePath *const *paths, size_t count,
                        Error *error) {
  caller->is_cut = caller->path_number == IRSTAT_CUT_CALLER;
  if (caller->path_number < IRSTAT_FIRST_PATH)
    return true;
  if (caller->path_number - IRSTAT_FIRST_PATH >= count)
    return fail_paths(error);
  caller->path = paths[caller->path_number - IRSTAT_FIRST_PATH];
  const ProfileModule *module = caller->path->module;
  if (caller->call_index >= module->calls.count)
    return fail_paths(error);
  caller->call = &module->calls.items[caller->call_index];
  return true;
}

// For the modules from `begin` to `end`, which one copy of the runtime wrote.
static bool link_writer(Profile *profile, ProfileModule *begin, ProfileModule *end, Error *error) {
  ProfilePath **paths = profile->paths.items + profile->paths.count;
  size_t count = 0;
  for (const ProfileModule *module = begin; module < end; module++)
    count += module->paths.count;
  for (ProfileModule *module = begin; module < end; module++) {
    for (ProfilePath *path = module->paths.items; path < module->paths.items + module->paths.count;
         path++) {
      uint64_t index = path->number - IRSTAT_FIRST_PATH;
      if (index >= count || paths[index])
        return fail_paths(error);
      path->module = module;
      path->index = profile->paths.count + index;
      paths[index] = path;
    }
  }
  for (size_t i = 0; i < count; i++) {
    if (!link_caller(&paths[i]->caller, paths, i, error))
      return false;
    paths[i]->depth = paths[i]->caller.path ? paths[i]->caller.path->depth + 1 : 1;
    if (paths[i]->depth > IRSTAT_DEEPEST_PATH)
      return fail_paths(error);
  }
  profile->paths.count += count;
  for (ProfileModule *module = begin; module < end; module++)
    for (size_t i = 0; i < module->allocations.count; i++)
      if (!link_caller(&module->allocations.items[i].caller, paths, count, error))
        return false;
  return true;
}

bool link_paths(Profile *profile, Arena *arena, Error *error) {
  size_t count = 0;
  for (size_t i = 0; i < profile->count; i++)
    count += profile->items[i].paths.count;
  if (!(profile->paths.items = ARENA_NEW(arena, ProfilePath *, count, error)))
    return false;
  ProfileModule *last = profile->items + profile->count;
  for (ProfileModule *begin = profile->items, *end = begin; begin < last; begin = end) {
    while (end < last && end->writer == begin->writer)
      end++;
    if (!link_writer(profile, begin, end, error))
      return false;
  }
  return true;
}
