#include "analysis/compare/identity.h"

#include "analysis/names/stable_name.h"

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
};

typedef struct {
  const Identities *identities;
  const Likeness *likeness;
} Search;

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
  const Identities *identities = ((const Search *)context)->identities;
  const Likeness *likeness = ((const Search *)context)->likeness;
  const Subject *subject = &identities->subjects[side].items[item];
  if (likeness->module)
    key_append_number(key, pairs_shared_number(&identities->modules.pairs, side, subject->module));
  else if (subject->file == NO_FILE)
    return false;
  if (likeness->file)
    key_append_number(key, subject->file == NO_FILE ? NO_FILE
                                                    : pairs_shared_number(&identities->files.pairs,
                                                                          side, subject->file));
  if (likeness->content)
    key_append_number(key, subject->content);
  likeness->append_name(key, subject->symbol);
  return true;
}

// Functions that are known to be in different files may be static, and so are never a pair.
static bool files_agree(const void *context, size_t base, size_t head) {
  const Search *search = context;
  return search->likeness->file ||
         search->identities->subjects[SIDE_BASE].items[base].file == NO_FILE ||
         search->identities->subjects[SIDE_HEAD].items[head].file == NO_FILE;
}

static void pair_identical(Identities *identities) {
  const Interner *exact = identities->exact;
  for (size_t head = 0, base = 0; head < exact[SIDE_HEAD].keys.count; head++)
    if (interner_find(&exact[SIDE_BASE], exact[SIDE_HEAD].keys.items[head], &base))
      pairs_join(&identities->pairs, base, head);
}

bool identities_pair(Identities *identities, Error *error) {
  Arena *arena = &identities->arena;
  if (!paths_pair(&identities->modules, arena, error) ||
      !paths_pair(&identities->files, arena, error) ||
      !pairs_start(&identities->pairs, identities->subjects[SIDE_BASE].count,
                   identities->subjects[SIDE_HEAD].count, arena, error))
    return false;
  pair_identical(identities);
  for (size_t i = 0; i < COUNT_OF(likenesses); i++) {
    Search search = {identities, &likenesses[i]};
    if (!pairs_round(&identities->pairs,
                     (Round){likenesses[i].rule, likeness_key, files_agree, &search}, error))
      return false;
  }
  return true;
}
