// Pairs things that only their place in the source tells apart, such as the loops of a function,
// though lines have moved.
#pragma once

#include "analysis/base/array.h"
#include "analysis/compare/pairs.h"

typedef struct {
  size_t
      group; // Only those of one group are paired. A small number, such as pairs_shared_number's.
  uint64_t line;
  uint64_t column;
  uint64_t content; // A hash of what is known of it, or 0.
} Position;

typedef ARRAY(Position) Positions;

// A group of equal size on both sides is paired in source order, unless only that order differs. In
// any other, what has the same content or column is paired, and the rest stay single. `pairs`
// numbers them as `sides` does.
MUST_CHECK bool positions_pair(const Positions sides[SIDE_COUNT], Pairs *pairs, Arena *arena,
                               Error *error);
