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

static void choose(Mention *mention, const Candidate *candidates, size_t count, Text root) {
  for (size_t i = 0; i < count; i++) {
    uint64_t offered = fit(mention, candidates[i].path, root);
    if (offered == 0 || offered < mention->fit)
      continue;
    mention->is_ambiguous = offered == mention->fit;
    mention->file = mention->is_ambiguous ? NULL : &candidates[i];
    mention->fit = offered;
  }
}

static bool may_be_one_file(Text a, Text b) {
  bool both_absolute = is_absolute(a) && is_absolute(b);
  (void)strip_climbs(&a);
  (void)strip_climbs(&b);
  (void)strip_ending(&a, &b);
  return both_absolute ? text_equal(a, b) : a.size == 0 || b.size == 0;
}

// Whether another claim to the same file shows that this one, which is not exact, may be wrong.
static bool is_contested(const Mention *mention, const Mention *rival) {
  // The same relative path leads to the file from the rival's folder, and not from this one.
  if (rival->fit >= FIT_EXACT && text_equal(mention->path, rival->path))
    return true;
  return rival->fit >> (2 * COUNT_BITS) >= mention->fit >> (2 * COUNT_BITS) &&
         !may_be_one_file(mention->path, rival->path);
}

typedef struct {
  Interner seen;
  ARRAY(Mention) distinct;
  Buffer key;
} Claims;

static void claims_free(Claims *claims) {
  interner_free(&claims->seen);
  array_free(&claims->distinct);
  buffer_free(&claims->key);
}

// Thousands of modules name one header in the same way, and are one rival.
static bool note_claim(Claims *claims, const Mention *mention, size_t file, Error *error) {
  claims->key.size = 0;
  buffer_append(&claims->key, KEY_OF(file));
  buffer_append(&claims->key, KEY_OF(mention->fit));
  buffer_append(&claims->key, mention->path);
  size_t number = 0;
  return buffer_check(&claims->key, error) &&
         interner_add(&claims->seen, buffer_text(&claims->key), &number, error) &&
         (number < claims->distinct.count || ARRAY_PUSH(&claims->distinct, *mention, error));
}

bool sources_match(Mention *const *mentions, size_t mention_count, const Candidate *candidates,
                   size_t candidate_count, Text root, Error *error) {
  SCOPED(claims_free) Claims claims = {0};
  for (size_t i = 0; i < mention_count; i++) {
    Mention *mention = mentions[i];
    choose(mention, candidates, candidate_count, root);
    if (mention->file && !note_claim(&claims, mention, (size_t)(mention->file - candidates), error))
      return false;
  }
  for (size_t i = 0; i < mention_count; i++) {
    Mention *mention = mentions[i];
    for (size_t j = 0; j < claims.distinct.count && mention->fit < FIT_EXACT; j++) {
      const Mention *rival = &claims.distinct.items[j];
      if (rival->file == mention->file && is_contested(mention, rival)) {
        mention->file = NULL;
        mention->is_ambiguous = true;
      }
    }
  }
  return true;
}
