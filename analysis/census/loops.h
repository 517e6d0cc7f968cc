// Natural loops, as LLVM's LoopInfo finds them: one per header, and none for an irreducible cycle.
#pragma once

#include "analysis/census/dominators.h"

typedef struct {
  uint32_t outermost;
  uint32_t max_depth;
} LoopCounts;

typedef struct {
  uint32_t header; // Of the innermost loop that holds the block, or 0.
  uint32_t levels; // For a header: the levels of its nest, its own included.
  uint32_t outer;  // For a header: that of the loop around its own, or 0.
} LoopMember;

// `members` is NULL, or has a zeroed item for each reachable block. It goes by preorder numbers.
MUST_CHECK bool loops_count(const FlowGraph *graph, const Dominators *dominators,
                            LoopCounts *counts, LoopMember *members, Error *error);
