// Loops are found from the inside out. Each is then collapsed into its header, so that the loops
// around it step over it, and no edge is followed twice however deep the nest is.
#include "analysis/census/loops.h"

typedef struct {
  uint32_t merged_into; // The block itself, until a loop takes it in.
  uint32_t depth;       // For a header: the levels of its nest, its own included.
} Region;

typedef struct {
  const Dominators *dominators;
  Region *regions;
  LoopMember *members;
  uint32_t *pending; // Regions of the current loop whose predecessors are still to be taken in.
  uint32_t pending_count;
} LoopSearch;

static uint32_t region_of(Region *regions, uint32_t block) {
  while (regions[block].merged_into != block) {
    regions[block].merged_into = regions[regions[block].merged_into].merged_into;
    block = regions[block].merged_into;
  }
  return block;
}

static void take_in(LoopSearch *search, uint32_t header, uint32_t block) {
  Region *regions = search->regions;
  uint32_t region = region_of(regions, block);
  uint32_t inner_depth = region == header ? 0 : regions[region].depth;
  if (regions[header].depth <= inner_depth)
    regions[header].depth = inner_depth + 1;
  if (search->members)
    search->members[header] = (LoopMember){header, regions[header].depth, 0};
  if (search->members && regions[region].depth == 0)
    search->members[region].header = header;
  if (search->members && inner_depth > 0)
    search->members[region].outer = header;
  if (region != header) {
    regions[region].merged_into = header;
    search->pending[search->pending_count++] = region;
  }
}

// Does nothing to a block that no back edge leads to.
static void collapse_loop(LoopSearch *search, uint32_t header) {
  const Dominators *dominators = search->dominators;
  for (uint32_t edge = 0; edge < dominators->nodes[header].predecessor_count; edge++) {
    uint32_t latch = predecessor_of(dominators, header, edge);
    if (dominates(dominators, header, latch))
      take_in(search, header, latch);
  }
  while (search->pending_count) {
    uint32_t block = search->pending[--search->pending_count];
    for (uint32_t edge = 0; edge < dominators->nodes[block].predecessor_count; edge++)
      take_in(search, header, predecessor_of(dominators, block, edge));
  }
}

// Every cycle has such an edge, and most functions have none.
static bool has_backward_edge(const FlowGraph *graph) {
  for (size_t index = 0; index < graph->nodes.count; index++) {
    const FlowNode *node = &graph->nodes.items[index];
    for (uint32_t edge = 0; edge < node->successor_count; edge++)
      if (flow_successor(graph, node, edge) <= node)
        return true;
  }
  return false;
}

bool loops_count(const FlowGraph *graph, const Dominators *dominators, LoopCounts *counts,
                 LoopMember *members, Error *error) {
  *counts = (LoopCounts){0};
  if (!has_backward_edge(graph))
    return true;
  SCOPED(arena_free) Arena arena = {0};
  uint32_t count = graph->reachable_count;
  LoopSearch search = {.dominators = dominators,
                       .members = members,
                       .regions = ARENA_NEW(&arena, Region, count, error),
                       .pending = ARENA_NEW(&arena, uint32_t, count, error)};
  if (!search.regions || !search.pending)
    return false;

  for (uint32_t block = 0; block < count; block++)
    search.regions[block].merged_into = block;
  // An inner header comes after the outer one in preorder.
  for (uint32_t block = count - 1; block > 0; block--)
    collapse_loop(&search, block);
  for (uint32_t block = 0; block < count; block++) {
    const Region *region = &search.regions[block];
    counts->outermost += region->depth > 0 && region->merged_into == block;
    counts->max_depth = (uint32_t)larger(counts->max_depth, region->depth);
  }
  return true;
}
