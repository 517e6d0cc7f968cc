#include "analysis/compare/positions.h"

#include <xxhash.h>

typedef struct {
  bool line, column, content;
} Likeness;

// A line says least, since an edit above can move one thing to where another was.
static const Likeness likenesses[] = {{.line = true, .column = true, .content = true},
                                      {.column = true, .content = true},
                                      {.line = true, .column = true},
                                      {.content = true},
                                      {.column = true}};

typedef struct {
  const Position **sorted[SIDE_COUNT];
  Pairs pairs; // Of `sorted`.
  Likeness likeness;
} Search;

static int compare_positions(const void *left, const void *right) {
  const Position *a = *(const Position *const *)left;
  const Position *b = *(const Position *const *)right;
  if (a->group != b->group)
    return a->group < b->group ? -1 : 1;
  if (a->line != b->line)
    return a->line < b->line ? -1 : 1;
  if (a->column != b->column)
    return a->column < b->column ? -1 : 1;
  return (a > b) - (a < b);
}

static const Position **sort(const Positions *positions, Arena *arena, Error *error) {
  const Position **sorted = ARENA_NEW(arena, const Position *, larger(positions->count, 1), error);
  if (!sorted)
    return NULL;
  for (size_t i = 0; i < positions->count; i++)
    sorted[i] = &positions->items[i];
  array_sort((void *)sorted, positions->count, sizeof(const Position *), compare_positions);
  return sorted;
}

static size_t group_size(const Search *search, Side side, size_t start, size_t group) {
  size_t end = start;
  while (end < search->pairs.count[side] && search->sorted[side][end]->group == group)
    end++;
  return end - start;
}

// If so, they have only changed places, and the later rounds pair them.
static bool hold_the_same(const Search *search, size_t base, size_t head, size_t count) {
  uint64_t difference = 0;
  for (size_t i = 0; i < count; i++)
    difference += XXH3_64bits(&search->sorted[SIDE_BASE][base + i]->content, sizeof(uint64_t)) -
                  XXH3_64bits(&search->sorted[SIDE_HEAD][head + i]->content, sizeof(uint64_t));
  return difference == 0;
}

static void pair_equal_groups(Search *search) {
  size_t base = 0;
  size_t head = 0;
  while (base < search->pairs.count[SIDE_BASE] && head < search->pairs.count[SIDE_HEAD]) {
    size_t group =
        smaller(search->sorted[SIDE_BASE][base]->group, search->sorted[SIDE_HEAD][head]->group);
    size_t in_base = group_size(search, SIDE_BASE, base, group);
    size_t in_head = group_size(search, SIDE_HEAD, head, group);
    bool are_reordered = in_base == in_head && hold_the_same(search, base, head, in_base);
    for (size_t i = 0; in_base == in_head && i < in_base; i++)
      if (!are_reordered || search->sorted[SIDE_BASE][base + i]->content ==
                                search->sorted[SIDE_HEAD][head + i]->content)
        pairs_join(&search->pairs, base + i, head + i);
    base += in_base;
    head += in_head;
  }
}

static bool likeness_key(const void *context, Side side, size_t item, Buffer *key) {
  const Search *search = context;
  const Position *position = search->sorted[side][item];
  key_append_number(key, position->group);
  key_append_number(key, search->likeness.line ? position->line : 0);
  key_append_number(key, search->likeness.column ? position->column : 0);
  key_append_number(key, search->likeness.content ? position->content : 0);
  return true;
}

bool positions_pair(const Positions sides[SIDE_COUNT], Pairs *pairs, Arena *arena, Error *error) {
  SCOPED(arena_free) Arena scratch = {0};
  Search search = {0};
  const Positions *base = &sides[SIDE_BASE];
  const Positions *head = &sides[SIDE_HEAD];
  if (!(search.sorted[SIDE_BASE] = sort(base, &scratch, error)) ||
      !(search.sorted[SIDE_HEAD] = sort(head, &scratch, error)) ||
      !pairs_start(&search.pairs, base->count, head->count, &scratch, error) ||
      !pairs_start(pairs, base->count, head->count, arena, error))
    return false;
  pair_equal_groups(&search);
  for (size_t i = 0; i < COUNT_OF(likenesses); i++) {
    search.likeness = likenesses[i];
    if (!pairs_round(&search.pairs, (Round){PAIR_IN_ORDER, likeness_key, NULL, &search}, error))
      return false;
  }
  for (size_t i = 0; i < base->count; i++) {
    size_t partner = search.pairs.partner[SIDE_BASE][i];
    if (partner != NO_PARTNER)
      pairs_join(pairs, (size_t)(search.sorted[SIDE_BASE][i] - base->items),
                 (size_t)(search.sorted[SIDE_HEAD][partner] - head->items));
  }
  return true;
}
