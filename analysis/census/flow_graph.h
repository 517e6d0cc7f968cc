// The control-flow graph of one function, as numbers.
#pragma once

#include "analysis/base/array.h"

#define NOT_REACHED UINT32_MAX

typedef struct {
  // Edges, not distinct blocks: two switch cases with one target count twice.
  uint32_t first_successor;
  uint32_t successor_count;
  uint32_t predecessor_count; // Edges from unreachable blocks included.

  // From a depth-first search that starts at the entry.
  uint32_t preorder; // NOT_REACHED for an unreachable block.
  uint32_t parent;   // The block that the search came from.
  uint32_t edges_followed;
} FlowNode;

// Blocks are numbered in layout order, so the entry is 0.
typedef struct {
  ARRAY(FlowNode) nodes;
  ARRAY(uint32_t) successors;
  uint32_t reachable_count;
} FlowGraph;

void flow_graph_free(FlowGraph *graph);
// Adds the next block. Its edges are the `successors` that were pushed since the block before it.
MUST_CHECK bool flow_graph_add_block(FlowGraph *graph, Error *error);
// Puts a new block on the one edge between two others. It takes the number of `to`, and the blocks
// from there on move up. The graph must be finished again.
MUST_CHECK bool flow_graph_split_edge(FlowGraph *graph, uint32_t from, uint32_t to, Error *error);
// Counts the predecessors and searches from the entry, once all the blocks are in.
MUST_CHECK bool flow_graph_finish(FlowGraph *graph, Error *error);

static inline FlowNode *flow_successor(const FlowGraph *graph, const FlowNode *node,
                                       uint32_t edge) {
  return &graph->nodes.items[graph->successors.items[node->first_successor + edge]];
}
