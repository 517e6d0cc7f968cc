// The algorithm is Lengauer and Tarjan's (1979), in its simple form with path compression.
#include "analysis/census/dominators.h"

#define NO_BLOCK UINT32_MAX

typedef struct {
  uint32_t parent; // In the depth-first search.
  uint32_t semidominator;
  uint32_t dominator;
  // The forest of blocks done so far, and the block of least semidominator on the way up it.
  uint32_t ancestor;
  uint32_t best;
  // A list of the blocks whose semidominator this is.
  uint32_t first_waiting;
  uint32_t next_waiting;
  uint32_t next_position; // For the block's next child in the dominator tree.
} Vertex;

static void list_predecessors(const FlowGraph *graph, Dominators *dominators, Vertex *vertices) {
  const FlowNode *nodes = graph->nodes.items;
  const FlowNode *end = nodes + graph->nodes.count;
  uint32_t edge_count = 0;
  for (const FlowNode *node = nodes; node < end; node++) {
    if (node->preorder == NOT_REACHED)
      continue;
    dominators->nodes[node->preorder].first_predecessor = edge_count;
    edge_count += node->predecessor_count;
    vertices[node->preorder] = (Vertex){.parent = nodes[node->parent].preorder,
                                        .semidominator = node->preorder,
                                        .ancestor = NO_BLOCK,
                                        .best = node->preorder,
                                        .first_waiting = NO_BLOCK};
  }
  for (const FlowNode *node = nodes; node < end; node++) {
    if (node->preorder == NOT_REACHED)
      continue;
    for (uint32_t edge = 0; edge < node->successor_count; edge++) {
      DominatorNode *target = &dominators->nodes[flow_successor(graph, node, edge)->preorder];
      dominators->predecessors[target->first_predecessor + target->predecessor_count++] =
          node->preorder;
    }
  }
}

// The block of least semidominator on the forest's path up from `block`, the root left out.
static uint32_t best_on_path(Vertex *vertices, uint32_t *path, uint32_t block) {
  uint32_t length = 0;
  for (uint32_t step = block; vertices[step].ancestor != NO_BLOCK; step = vertices[step].ancestor)
    path[length++] = step;
  for (; length > 1; length--) {
    const Vertex *above = &vertices[path[length - 1]];
    Vertex *below = &vertices[path[length - 2]];
    if (vertices[above->best].semidominator < vertices[below->best].semidominator)
      below->best = above->best;
    below->ancestor = above->ancestor;
  }
  return vertices[block].best;
}

static void find_immediate_dominators(const Dominators *dominators, Vertex *vertices,
                                      uint32_t *path) {
  for (uint32_t block = dominators->count - 1; block > 0; block--) {
    Vertex *vertex = &vertices[block];
    for (uint32_t edge = 0; edge < dominators->nodes[block].predecessor_count; edge++) {
      uint32_t best = best_on_path(vertices, path, predecessor_of(dominators, block, edge));
      if (vertices[best].semidominator < vertex->semidominator)
        vertex->semidominator = vertices[best].semidominator;
    }
    vertex->next_waiting = vertices[vertex->semidominator].first_waiting;
    vertices[vertex->semidominator].first_waiting = block;
    vertex->ancestor = vertex->parent;

    Vertex *parent = &vertices[vertex->parent];
    while (parent->first_waiting != NO_BLOCK) {
      uint32_t best = best_on_path(vertices, path, parent->first_waiting);
      Vertex *waiting = &vertices[parent->first_waiting];
      waiting->dominator =
          vertices[best].semidominator < waiting->semidominator ? best : vertex->parent;
      parent->first_waiting = waiting->next_waiting;
    }
  }
  for (uint32_t block = 1; block < dominators->count; block++)
    if (vertices[block].dominator != vertices[block].semidominator)
      vertices[block].dominator = vertices[vertices[block].dominator].dominator;
}

// A dominator comes before its blocks in preorder, so two sweeps do the work of a tree walk.
static void lay_out_tree(Dominators *dominators, Vertex *vertices) {
  DominatorNode *nodes = dominators->nodes;
  for (uint32_t block = dominators->count - 1; block > 0; block--)
    nodes[vertices[block].dominator].dominated_count += ++nodes[block].dominated_count;
  nodes[0].dominated_count++;
  vertices[0].next_position = 1;
  for (uint32_t block = 1; block < dominators->count; block++) {
    Vertex *dominator = &vertices[vertices[block].dominator];
    nodes[block].position = dominator->next_position;
    dominator->next_position += nodes[block].dominated_count;
    vertices[block].next_position = nodes[block].position + 1;
  }
}

bool dominators_find(const FlowGraph *graph, Arena *arena, Dominators *dominators, Error *error) {
  uint32_t count = graph->reachable_count;
  *dominators =
      (Dominators){.count = count,
                   .nodes = ARENA_NEW(arena, DominatorNode, count, error),
                   .predecessors = ARENA_NEW(arena, uint32_t, graph->successors.count, error)};
  Vertex *vertices = ARENA_NEW(arena, Vertex, count, error);
  uint32_t *path = ARENA_NEW(arena, uint32_t, count, error);
  if (!dominators->nodes || !dominators->predecessors || !vertices || !path)
    return false;
  list_predecessors(graph, dominators, vertices);
  find_immediate_dominators(dominators, vertices, path);
  lay_out_tree(dominators, vertices);
  return true;
}
