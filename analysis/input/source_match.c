#include "analysis/input/source_match.h"

#include "analysis/base/buffer.h"
#include "analysis/base/interner.h"

// A fit is three counts of path components, the weightiest first, below a bit for a file that the
// path leads to exactly.
enum { COUNT_BITS = 16, COUNT_MAX = (1 << COUNT_BITS) - 1 };
#define FIT_EXACT ((uint64_t)1 << (3 * COUNT_BITS))

static uint64_t fit_of(size_t ending, size_t module_start, size_t module_ending) {
  return smaller(ending, COUNT_MAX) << (2 * COUNT_BITS) |
         smaller(module_start, COUNT_MAX) << COUNT_BITS | smaller(module_ending, COUNT_MAX);
}

static bool is_absolute(Text path) {
  return text_starts_with(path, TEXT("/"));
}

bool source_path_normalize(Text path, Arena *arena, Text *normal, Error *error) {
  char *slashed = arena_string(arena, path, error);
  char *out = ARENA_NEW(arena, char, path.size + 2, error);
  if (!slashed || !out)
    return false;
  for (size_t i = 0; i < path.size; i++)
    if (slashed[i] == '\\')
      slashed[i] = '/';
  Text rest = {slashed, path.size};
  size_t lead = is_absolute(rest) || text_starts_with(text_from(rest, 1), TEXT(":/"));
  out[0] = '/';
  Text kept = {out + lead, 0};
  for (Text part; text_next(&rest, '/', &part);) {
    if (text_is(part, "..") && kept.size && !text_is(text_basename(kept), "..")) {
      kept.size = text_dirname(kept).size;
    } else if (part.size && !text_is(part, ".")) {
      if (kept.size)
        out[lead + kept.size++] = '/';
      memcpy(out + lead + kept.size, part.data, part.size);
      kept.size += part.size;
    }
  }
  *normal = (Text){out, lead + kept.size};
  return true;
}

// Takes the components that both end with off them, and counts those.
static size_t strip_ending(Text *a, Text *b) {
  size_t count = 0;
  for (; a->size && b->size && text_equal(text_basename(*a), text_basename(*b)); count++) {
    *a = text_dirname(*a);
    *b = text_dirname(*b);
  }
  return count;
}

static size_t shared_start(Text a, Text b) {
  size_t count = 0;
  for (Text x, y; text_next(&a, '/', &x) && text_next(&b, '/', &y) && text_equal(x, y);)
    count++;
  return count;
}

static size_t depth_of(Text path) {
  return shared_start(path, path);
}

// Removes the leading ".." components, and counts them.
static size_t strip_climbs(Text *path) {
  size_t count = 0;
  while (text_consume(path, TEXT("../")))
    count++;
  return count;
}

static uint64_t fit(const Mention *mention, Text file, Text root) {
  Text path = mention->path;
  Text below = path;
  if (root.size && text_consume(&below, root) && text_consume(&below, TEXT("/")))
    return text_equal(below, file) ? FIT_EXACT : 0;
  size_t climbs = strip_climbs(&path);
  Text module_folder = text_dirname(mention->module);
  Text file_folder = text_dirname(file);
  size_t ending = strip_ending(&path, &file);
  size_t file_depth = depth_of(file);
  // A compiler runs in the folder of its remark file, or in one above that.
  if (!is_absolute(mention->path) && path.size == 0 &&
      shared_start(file, module_folder) == file_depth &&
      file_depth + climbs <= depth_of(module_folder))
    return FIT_EXACT | file_depth;
  // An archive often has a top folder that the build did not have.
  bool is_all_of_file = file_depth == 0 || (file_depth == 1 && ending > 1);
  if (path.size > 0 && (mention->is_foreign || !is_all_of_file))
    return 0;
  size_t module_start = shared_start(file_folder, module_folder);
  return fit_of(ending, module_start, strip_ending(&file_folder, &module_folder));
}

// Thousands of files may share a base name, so a mention is not fitted to each of them. The index
// narrows them down to the few that could fit best, by one trait of their paths at a time. A subset
// is split by a trait once, when a mention first needs that.
typedef enum {
  TRAIT_DEPTH,        // The number of components.
  TRAIT_FROM_END,     // A component, counted from the base name.
  TRAIT_FOLDER_START, // A component of the folder, counted from the top.
} Trait;

// Two files that fit equally show that a mention is ambiguous, so no more of a subset are offered.
enum { OFFERED = 2 };
// Subset 0 has every candidate, and the others are numbered in order of their making.
enum { EMPTY_SUBSET = 1, FIRST_SPLIT_SUBSET };

typedef ARRAY(const Candidate *) Subset;

typedef struct {
  size_t subset;
  size_t trait;
  size_t position; // Of the component.
} Split;

typedef struct {
  ARRAY(Subset) subsets;
  Interner splits; // Those that have been made.
  Interner parts;  // A Split and a value, for each subset from FIRST_SPLIT_SUBSET on.
  Buffer key;
  Text root;
  Error failure; // It is sticky, and every subset is empty after it.
} Index;

static void index_free(Index *index) {
  for (size_t i = 0; i < index->subsets.count; i++)
    array_free(&index->subsets.items[i]);
  array_free(&index->subsets);
  interner_free(&index->splits);
  interner_free(&index->parts);
  buffer_free(&index->key);
}

static Text part_key(Index *index, Split split, Text value) {
  index->key.size = 0;
  buffer_append(&index->key, KEY_OF(split));
  buffer_append(&index->key, value);
  return buffer_text(&index->key);
}

// Empty if the path has no such component.
static Text component(Text path, Trait trait, size_t position) {
  if (trait == TRAIT_FROM_END) {
    for (size_t i = 0; i < position; i++)
      path = text_dirname(path);
    return text_basename(path);
  }
  Text found = TEXT("");
  path = text_dirname(path);
  for (size_t i = 0; i <= position; i++)
    if (!text_next(&path, '/', &found))
      return TEXT("");
  return found;
}

static bool make_split(Index *index, Split split, Error *error) {
  size_t known = index->splits.keys.count;
  size_t number = 0;
  if (!interner_add(&index->splits, KEY_OF(split), &number, error))
    return false;
  const Subset whole = index->subsets.items[split.subset];
  for (size_t i = 0; number == known && i < whole.count; i++) {
    Text path = whole.items[i]->path;
    size_t depth = depth_of(path);
    Text key =
        part_key(index, split,
                 split.trait == TRAIT_DEPTH ? KEY_OF(depth)
                                            : component(path, (Trait)split.trait, split.position));
    size_t part = 0;
    if (!buffer_check(&index->key, error) || !interner_add(&index->parts, key, &part, error))
      return false;
    part += FIRST_SPLIT_SUBSET;
    if ((part == index->subsets.count && !ARRAY_PUSH(&index->subsets, (Subset){0}, error)) ||
        !ARRAY_PUSH(&index->subsets.items[part], whole.items[i], error))
      return false;
  }
  return true;
}

// The part of a subset whose trait has this value. A subset that `offer` takes whole is not split.
static size_t narrow(Index *index, Split split, Text value) {
  if (index->subsets.items[split.subset].count <= OFFERED)
    return split.subset;
  if (index->failure.code != ERROR_NONE || !make_split(index, split, &index->failure))
    return EMPTY_SUBSET;
  size_t part = 0;
  Text key = part_key(index, split, value);
  return buffer_check(&index->key, &index->failure) && interner_find(&index->parts, key, &part)
             ? FIRST_SPLIT_SUBSET + part
             : EMPTY_SUBSET;
}

static size_t narrow_to_depth(Index *index, size_t subset, size_t depth) {
  return narrow(index, (Split){subset, TRAIT_DEPTH, 0}, KEY_OF(depth));
}

// Narrows a subset to the files that have the same component there as `path` has.
static size_t narrow_like(Index *index, Split split, Text path) {
  Text value = component(path, (Trait)split.trait, split.position);
  return value.size ? narrow(index, split, value) : EMPTY_SUBSET;
}

static void offer(const Index *index, size_t subset, Mention *mention) {
  const Subset *files = &index->subsets.items[subset];
  for (size_t i = 0; i < smaller(files->count, OFFERED); i++) {
    uint64_t offered = fit(mention, files->items[i]->path, index->root);
    if (offered == 0 || offered < mention->fit || files->items[i] == mention->file)
      continue;
    mention->is_ambiguous = offered == mention->fit;
    mention->file = files->items[i];
    mention->fit = offered;
  }
}

// Of files that share `ending` components with the mention's path, offers those that the path leads
// to from a folder above the module, and then those that are nearest to the module.
static void offer_nearest(Index *index, size_t subset, size_t ending, Mention *mention) {
  for (size_t start = 0, next = subset; next != EMPTY_SUBSET; start++) {
    subset = next;
    if (index->subsets.items[subset].count <= OFFERED)
      break;
    offer(index, narrow_to_depth(index, subset, start + ending), mention);
    next = narrow_like(index, (Split){subset, TRAIT_FOLDER_START, start}, mention->module);
  }
  for (size_t end = 1, next = subset; next != EMPTY_SUBSET; end++) {
    subset = next;
    next = narrow_like(index, (Split){subset, TRAIT_FROM_END, end}, mention->module);
  }
  offer(index, subset, mention);
}

static void choose(Index *index, Mention *mention) {
  Text path = mention->path;
  (void)strip_climbs(&path);
  size_t subset = 0;
  size_t ending = 1;
  // While some of the path is left over, it can only mean a file that has at most a top folder
  // left.
  for (;
       component(path, TRAIT_FROM_END, ending).size && index->subsets.items[subset].count > OFFERED;
       ending++) {
    offer(index, narrow_to_depth(index, subset, ending), mention);
    offer_nearest(index, narrow_to_depth(index, subset, ending + 1), ending, mention);
    subset = narrow_like(index, (Split){subset, TRAIT_FROM_END, ending}, path);
  }
  offer_nearest(index, subset, ending, mention);
  if (mention->is_ambiguous)
    mention->file = NULL;
}

static bool may_be_one_file(Text a, Text b) {
  bool both_absolute = is_absolute(a) && is_absolute(b);
  (void)strip_climbs(&a);
  (void)strip_climbs(&b);
  (void)strip_ending(&a, &b);
  return both_absolute ? text_equal(a, b) : a.size == 0 || b.size == 0;
}

// An exact fit counts as longer than any other.
static uint64_t ending_of(const Mention *mention) {
  return mention->fit >> (2 * COUNT_BITS);
}

// Whether another claim to the same file shows that this one may be wrong. `rivals` are all the
// distinct claims to that file and to later ones, in the order of compare_claims.
static bool is_contested(const Mention *claim, const Mention *rivals, const Mention *end) {
  if (claim->fit >= FIT_EXACT)
    return false;
  for (const Mention *rival = rivals;
       rival < end && rival->file == claim->file && ending_of(rival) >= ending_of(claim); rival++) {
    // The same relative path may lead to the file from the rival's folder, and not from this one.
    if ((rival->fit >= FIT_EXACT && text_equal(claim->path, rival->path)) ||
        !may_be_one_file(claim->path, rival->path))
      return true;
  }
  return false;
}

// By file, and then with the best fit first.
static int compare_claims(const void *first, const void *second) {
  const Mention *a = *(Mention *const *)first;
  const Mention *b = *(Mention *const *)second;
  if (a->file != b->file)
    return a->file < b->file ? -1 : 1;
  if (a->fit != b->fit)
    return a->fit > b->fit ? -1 : 1;
  return text_compare(a->path, b->path);
}

static bool drop_contested(Mention *const *mentions, size_t count, Error *error) {
  SCOPED(array_free) ARRAY(Mention *) claims = {0};
  for (size_t i = 0; i < count; i++)
    if (mentions[i]->file && !ARRAY_PUSH(&claims, mentions[i], error))
      return false;
  ARRAY_SORT(&claims, compare_claims);
  // Thousands of modules name one header in the same way, and are one rival.
  SCOPED(array_free) ARRAY(Mention) distinct = {0};
  for (size_t i = 0; i < claims.count; i++)
    if ((i == 0 || compare_claims(&claims.items[i - 1], &claims.items[i]) != 0) &&
        !ARRAY_PUSH(&distinct, *claims.items[i], error))
      return false;
  for (size_t i = 0, first_rival = 0, next = 0; i < distinct.count; i++) {
    Mention *claim = &distinct.items[i];
    if (distinct.items[first_rival].file != claim->file)
      first_rival = i;
    bool contested =
        is_contested(claim, &distinct.items[first_rival], distinct.items + distinct.count);
    for (; next < claims.count && compare_claims(&claim, &claims.items[next]) == 0; next++) {
      claims.items[next]->is_ambiguous = contested;
      claims.items[next]->file = contested ? NULL : claim->file;
    }
  }
  return true;
}

bool sources_match(Mention *const *mentions, size_t mention_count, const Candidate *candidates,
                   size_t candidate_count, Text root, Error *error) {
  SCOPED(index_free) Index index = {.root = root};
  for (size_t i = 0; i < FIRST_SPLIT_SUBSET; i++)
    if (!ARRAY_PUSH(&index.subsets, (Subset){0}, error))
      return false;
  for (size_t i = 0; i < candidate_count; i++)
    if (!ARRAY_PUSH(&index.subsets.items[0], &candidates[i], error))
      return false;
  for (size_t i = 0; i < mention_count; i++)
    choose(&index, mentions[i]);
  return error_check(&index.failure, error) && drop_contested(mentions, mention_count, error);
}
