#include "analysis/gate/anchors.h"

#include <xxhash.h>

// Lines may have been added above a loop, and as many removed below it.
enum { MOST_HIDDEN_LINES = 4 };

typedef struct Anchor {
  uint64_t file; // A hash of the module and the file's name.
  uint64_t line; // In the base.
  int64_t shift;
} Anchor;

static Anchor anchor_at(const Function *function, Location location) {
  Text name = text_basename(location.file);
  return (Anchor){XXH3_64bits_withSeed(name.data, name.size, function->module), location.line, 0};
}

static int compare_anchors(const void *left, const void *right) {
  const Anchor *a = left;
  const Anchor *b = right;
  if (a->file != b->file)
    return a->file < b->file ? -1 : 1;
  return (a->line > b->line) - (a->line < b->line);
}

bool anchors_find(Builds *builds, Error *error) {
  for (size_t i = 0; i < builds->of[SIDE_BASE].functions.count; i++) {
    const Function *base = builds_function(builds, SIDE_BASE, i);
    const Function *head = builds_partner(builds, SIDE_BASE, base);
    if (!head || head->is_doubtful || base->location.line == 0 || head->location.line == 0)
      continue;
    Anchor anchor = anchor_at(base, base->location);
    anchor.shift = (int64_t)(head->location.line - base->location.line);
    if (!ARRAY_PUSH(&builds->anchors, anchor, error))
      return false;
  }
  ARRAY_SORT(&builds->anchors, compare_anchors);
  return true;
}

bool anchors_allow(const Builds *builds, const SourceLoop *base, const SourceLoop *head) {
  Anchor wanted = anchor_at(builds_function(builds, SIDE_BASE, base->function), base->location);
  const Anchor *all = builds->anchors.items;
  size_t low = 0;
  for (size_t high = builds->anchors.count; low < high;) {
    size_t middle = (low + high) / 2;
    if (compare_anchors(&all[middle], &wanted) <= 0)
      low = middle + 1;
    else
      high = middle;
  }
  if (low == builds->anchors.count || all[low].file != wanted.file || wanted.line == 0 ||
      head->location.line == 0)
    return true;
  int64_t above = low > 0 && all[low - 1].file == wanted.file ? all[low - 1].shift : 0;
  int64_t below = all[low].shift;
  int64_t shift = (int64_t)(head->location.line - base->location.line);
  return shift >= (above < below ? above : below) - MOST_HIDDEN_LINES &&
         shift <= (above < below ? below : above) + MOST_HIDDEN_LINES;
}
