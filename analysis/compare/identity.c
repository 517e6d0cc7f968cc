#include "analysis/compare/identity.h"

#include "analysis/names/stable_name.h"

enum { LONGEST_ENDING = 32 }; // In components.

typedef struct {
  const Paths *paths;
  size_t components; // Of the ending that this round compares; 0 for the whole path.
  bool by_target;    // Whether the round compares CMake's "TARGET.dir" too.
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

// CMake names the object of a source outside its own folder by the source's absolute path, so the
// checkout's folder lies between the target's name and the file's.
static Text target_folder(Text path) {
  for (Text folder; text_next(&path, '/', &folder);)
    if (text_ends_with(folder, TEXT(".dir")))
      return folder;
  return TEXT("");
}

static bool ending_key(const void *context, Side side, size_t item, Buffer *key) {
  const Search *search = context;
  Text path = path_of(search, side, item);
  size_t start = search->components ? path.size : 0;
  size_t found = 0;
  while (start > 0 && found < search->components)
    found += starts_component(path, --start);
  buffer_append(key, search->by_target ? target_folder(path) : TEXT(""));
  if (search->by_target && key->size == 0)
    return false;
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
  for (size_t round = 0; round < 2; round++) {
    search.by_target = round == 0;
    for (size_t components = LONGEST_ENDING; components > 0; components--)
      if (!pair_by_ending(&search, pairs, components, error))
        return false;
  }
  return true;
}

#define NO_FILE SIZE_MAX

typedef struct Subject {
  Text symbol;
  size_t module; // Numbers from paths_add.
  size_t file;
  uint64_t content;
} Subject;

// What must be equal for two functions to be a pair.
typedef struct {
  void (*append_name)(Buffer *out, Text symbol);
  PairRule rule;
  bool module, file, content;
} Likeness;

static const Likeness likenesses[] = {
    {buffer_append, PAIR_IF_ONE_LEFT, .module = true, .file = true},
    // Copies that only a hash or a unit's number told apart. The unchanged ones go first.
    {stable_symbol_append, PAIR_IN_ORDER, .module = true, .file = true, .content = true},
    {stable_symbol_append, PAIR_IN_ORDER, .module = true, .file = true},
    // One build has no debug information.
    {stable_symbol_append, PAIR_IF_UNIQUE, .module = true},
    // Another module holds it, as happens to inline functions and under LTO.
    {stable_symbol_append, PAIR_IF_UNIQUE, .file = true},
    // Its signature changed.
    {stable_symbol_append_bare, PAIR_IF_ONE_LEFT, .module = true, .file = true},
    {stable_symbol_append_bare, PAIR_IF_UNIQUE, .module = true},
    {stable_symbol_append_bare, PAIR_IF_UNIQUE, .file = true},
    {stable_family_append, PAIR_IN_ORDER, .module = true, .file = true},
};

// A new lambda or parallel region takes the number of the one after it. So among those, equal
// content counts for more than an equal name.
static const Likeness renumbered = {stable_family_append, PAIR_IN_ORDER, true, true, true};

typedef struct {
  const Identities *identities;
  const Likeness *likeness;
} LikenessSearch;

void identities_free(Identities *identities) {
  for (Side side = 0; side < SIDE_COUNT; side++) {
    interner_free(&identities->exact[side]);
    array_free(&identities->subjects[side]);
  }
  paths_free(&identities->modules);
  paths_free(&identities->files);
  buffer_free(&identities->scratch);
  arena_free(&identities->arena);
}

static bool add_subject(Identities *identities, Side side, Identity identity, Text key,
                        Error *error) {
  Subject subject = {.symbol = text_from(key, key.size - identity.function.size), .file = NO_FILE};
  Buffer *path = &identities->scratch;
  path->size = 0;
  buffer_append(path, identity.project);
  buffer_append(path, identity.project.size ? TEXT("/") : TEXT(""));
  buffer_append(path, identity.module);
  return buffer_check(path, error) &&
         paths_add(&identities->modules, side, buffer_text(path), &subject.module, error) &&
         (identity.file.size == 0 ||
          paths_add(&identities->files, side, identity.file, &subject.file, error)) &&
         ARRAY_PUSH(&identities->subjects[side], subject, error);
}

bool identities_add(Identities *identities, Side side, Identity identity, uint64_t content,
                    size_t *number, Error *error) {
  Buffer *key = &identities->scratch;
  key->size = 0;
  Text places[] = {identity.project, identity.module, identity.file};
  for (size_t i = 0; i < COUNT_OF(places); i++) {
    key_append_number(key, places[i].size);
    buffer_append(key, places[i]);
  }
  buffer_append(key, identity.function);
  Interner *exact = &identities->exact[side];
  if (!buffer_check(key, error) || !interner_add(exact, buffer_text(key), number, error) ||
      (*number == identities->subjects[side].count &&
       !add_subject(identities, side, identity, exact->keys.items[*number], error)))
    return false;
  identities->subjects[side].items[*number].content += content;
  return true;
}

static bool likeness_key(const void *context, Side side, size_t item, Buffer *key) {
  const Identities *identities = ((const LikenessSearch *)context)->identities;
  const Likeness *likeness = ((const LikenessSearch *)context)->likeness;
  const Subject *subject = &identities->subjects[side].items[item];
  if (likeness->module)
    key_append_number(key, pairs_shared_number(&identities->modules.pairs, side, subject->module));
  else if (subject->file == NO_FILE)
    return false;
  if (likeness->file)
    key_append_number(key, subject->file == NO_FILE ? NO_FILE
                                                    : pairs_shared_number(&identities->files.pairs,
                                                                          side, subject->file));
  if (likeness->append_name == stable_family_append &&
      (!symbol_is_numbered(subject->symbol) || (likeness->content && subject->content == 0)))
    return false;
  if (likeness->content)
    key_append_number(key, subject->content);
  likeness->append_name(key, subject->symbol);
  return true;
}

// Functions that are known to be in different files may be static, and so are never a pair.
static bool files_agree(const void *context, size_t base, size_t head) {
  const LikenessSearch *search = context;
  return search->likeness->file ||
         search->identities->subjects[SIDE_BASE].items[base].file == NO_FILE ||
         search->identities->subjects[SIDE_HEAD].items[head].file == NO_FILE;
}

static void pair_identical(Identities *identities) {
  const Interner *exact = identities->exact;
  for (size_t head = 0, base = 0; head < exact[SIDE_HEAD].keys.count; head++)
    if (interner_find(&exact[SIDE_BASE], exact[SIDE_HEAD].keys.items[head], &base) &&
        identities->pairs.partner[SIDE_BASE][base] == NO_PARTNER &&
        identities->pairs.partner[SIDE_HEAD][head] == NO_PARTNER)
      pairs_join(&identities->pairs, base, head);
}

bool identities_pair(Identities *identities, Error *error) {
  Arena *arena = &identities->arena;
  if (!paths_pair(&identities->modules, arena, error) ||
      !paths_pair(&identities->files, arena, error) ||
      !pairs_start(&identities->pairs, identities->subjects[SIDE_BASE].count,
                   identities->subjects[SIDE_HEAD].count, arena, error))
    return false;
  if (!pairs_round(
          &identities->pairs,
          (Round){renumbered.rule, likeness_key, NULL, &(LikenessSearch){identities, &renumbered}},
          error))
    return false;
  pair_identical(identities);
  for (size_t i = 0; i < COUNT_OF(likenesses); i++) {
    LikenessSearch search = {identities, &likenesses[i]};
    if (!pairs_round(&identities->pairs,
                     (Round){likenesses[i].rule, likeness_key, files_agree, &search}, error))
      return false;
  }
  return true;
}
