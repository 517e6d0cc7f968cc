#include "analysis/compare/pairs.h"

#include "analysis/base/interner.h"

typedef struct {
  size_t members[SIDE_COUNT];
  size_t first_base; // The start of a list of the single ones, through `Buckets.link`.
} Bucket;

typedef struct {
  Interner keys;
  ARRAY(Bucket) buckets;
  size_t *link[SIDE_COUNT]; // For a base item, the next in its bucket. For a head item, its bucket.
  Buffer key;
  Arena arena;
} Buckets;

static void buckets_free(Buckets *buckets) {
  interner_free(&buckets->keys);
  array_free(&buckets->buckets);
  buffer_free(&buckets->key);
  arena_free(&buckets->arena);
}

static size_t *all_single(size_t count, Arena *arena, Error *error) {
  size_t *numbers = ARENA_NEW(arena, size_t, larger(count, 1), error);
  for (size_t i = 0; numbers && i < count; i++)
    numbers[i] = NO_PARTNER;
  return numbers;
}

bool pairs_start(Pairs *pairs, size_t base_count, size_t head_count, Arena *arena, Error *error) {
  *pairs = (Pairs){.count = {base_count, head_count}};
  return (pairs->partner[SIDE_BASE] = all_single(base_count, arena, error)) &&
         (pairs->partner[SIDE_HEAD] = all_single(head_count, arena, error));
}

void pairs_join(Pairs *pairs, size_t base, size_t head) {
  pairs->partner[SIDE_BASE][base] = head;
  pairs->partner[SIDE_HEAD][head] = base;
  pairs->paired++;
}

static bool fill(Buckets *buckets, const Pairs *pairs, Round round, Side side, Error *error) {
  if (!(buckets->link[side] = all_single(pairs->count[side], &buckets->arena, error)))
    return false;
  for (size_t item = pairs->count[side]; item-- > 0;) { // Backwards, so that lists are in order.
    bool is_single = pairs->partner[side][item] == NO_PARTNER;
    buckets->key.size = 0;
    if ((!is_single && round.rule != PAIR_IF_UNIQUE) ||
        !round.key(round.context, side, item, &buckets->key))
      continue;
    size_t number = 0;
    if (!buffer_check(&buckets->key, error) ||
        !interner_add(&buckets->keys, buffer_text(&buckets->key), &number, error) ||
        (number >= buckets->buckets.count &&
         !ARRAY_PUSH(&buckets->buckets, (Bucket){.first_base = NO_PARTNER}, error)))
      return false;
    Bucket *bucket = &buckets->buckets.items[number];
    bucket->members[side]++;
    if (is_single)
      buckets->link[side][item] = side == SIDE_HEAD ? number : bucket->first_base;
    if (is_single && side == SIDE_BASE)
      bucket->first_base = item;
  }
  return true;
}

bool pairs_round(Pairs *pairs, Round round, Error *error) {
  if (pairs->paired == smaller(pairs->count[SIDE_BASE], pairs->count[SIDE_HEAD]))
    return true;
  SCOPED(buckets_free) Buckets buckets = {0};
  if (!fill(&buckets, pairs, round, SIDE_BASE, error) ||
      !fill(&buckets, pairs, round, SIDE_HEAD, error))
    return false;
  for (size_t head = 0; head < pairs->count[SIDE_HEAD]; head++) {
    if (buckets.link[SIDE_HEAD][head] >= buckets.buckets.count)
      continue;
    Bucket *bucket = &buckets.buckets.items[buckets.link[SIDE_HEAD][head]];
    size_t base = bucket->first_base;
    bool is_ambiguous = bucket->members[SIDE_BASE] > 1 || bucket->members[SIDE_HEAD] > 1;
    if (base == NO_PARTNER || (is_ambiguous && round.rule != PAIR_IN_ORDER) ||
        (round.allows && !round.allows(round.context, base, head)))
      continue;
    bucket->first_base = buckets.link[SIDE_BASE][base];
    pairs_join(pairs, base, head);
  }
  return true;
}
