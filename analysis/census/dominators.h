// Which blocks dominate which. Blocks go by their preorder numbers, so only reachable ones exist.
#pragma once

#include "analysis/base/arena.h"
#include "analysis/census/flow_graph.h"

typedef struct {
  uint32_t first_predecessor;
  uint32_t predecessor_count;
  // The block dominates the `dominated_count` blocks whose positions start at its own.
  uint32_t position;
  uint32_t dominated_count;
} DominatorNode;

typedef struct {
  uint32_t count;
  DominatorNode *nodes;
  uint32_t *predecessors;
} Dominators;

// Takes O(edges × log blocks) time, and no recursion.
MUST_CHECK bool dominators_find(const FlowGraph *graph, Arena *arena, Dominators *dominators,
                                Error *error);

static inline uint32_t predecessor_of(const Dominators *dominators, uint32_t block, uint32_t edge) {
  return dominators->predecessors[dominators->nodes[block].first_predecessor + edge];
}

static inline bool dominates(const Dominators *dominators, uint32_t above, uint32_t below) {
  const DominatorNode *top = &dominators->nodes[above];
  uint32_t position = dominators->nodes[below].position;
  return position >= top->position && position - top->position < top->dominated_count;
}
