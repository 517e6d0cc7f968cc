// The checks of a function that need its whole graph.
#pragma once

#include "analysis/direct/reader.h"

// The body is finished.
void check_function(Reader *reader);

// A phi must list each edge into its block once, in any order. Both lists are compared by a sum:
// NO_EDGES, plus this number for the block that each edge comes from.
enum { NO_EDGES = 1 };

static inline uint64_t edge_print(uint32_t block) {
  uint64_t print = (block + UINT64_C(1)) * UINT64_C(0x9E3779B97F4A7C15);
  return (print ^ print >> 29) * UINT64_C(0xBF58476D1CE4E5B9);
}
