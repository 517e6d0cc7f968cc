// Pairs the items of two sides, one to one, in rounds. Each round gives the items a key, usually
// a looser one than the last, and pairs those still single. A round takes linear time.
#pragma once

#include "analysis/base/arena.h"
#include "analysis/base/buffer.h"

typedef enum { SIDE_BASE, SIDE_HEAD, SIDE_COUNT } Side;

#define NO_PARTNER SIZE_MAX

typedef struct {
  size_t count[SIDE_COUNT];
  size_t *partner[SIDE_COUNT]; // For each item, its number on the other side or NO_PARTNER.
  size_t paired;
} Pairs;

// What a round does when several items of a side share a key.
typedef enum {
  PAIR_IN_ORDER,    // The first goes with the first, and so on.
  PAIR_IF_ONE_LEFT, // Nothing, if more than one of them is single.
  PAIR_IF_UNIQUE,   // Nothing, even if the others have partners.
} PairRule;

typedef struct {
  PairRule rule;
  // Appends the item's key. False leaves the item out of the round.
  bool (*key)(const void *context, Side side, size_t item, Buffer *key);
  // If set, it can forbid a pair.
  bool (*allows)(const void *context, size_t base, size_t head);
  const void *context;
} Round;

MUST_CHECK bool pairs_start(Pairs *pairs, size_t base_count, size_t head_count, Arena *arena,
                            Error *error);
MUST_CHECK bool pairs_round(Pairs *pairs, Round round, Error *error);
void pairs_join(Pairs *pairs, size_t base, size_t head);

// A number that an item shares with its partner and with no other item of either side.
static inline size_t pairs_shared_number(const Pairs *pairs, Side side, size_t item) {
  if (side == SIDE_BASE)
    return item;
  size_t base = pairs->partner[SIDE_HEAD][item];
  return base != NO_PARTNER ? base : pairs->count[SIDE_BASE] + item;
}

static inline void key_append_number(Buffer *key, uint64_t number) {
  buffer_append(key, (Text){(const char *)&number, sizeof number});
}
