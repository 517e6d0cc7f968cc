#include "analysis/census/flow_graph.h"

void flow_graph_free(FlowGraph *graph) {
  array_free(&graph->nodes);
  array_free(&graph->successors);
}

bool flow_graph_add_block(FlowGraph *graph, Error *error) {
  FlowNode node = {.preorder = NOT_REACHED};
  if (graph->nodes.count) {
    const FlowNode *previous = &graph->nodes.items[graph->nodes.count - 1];
    node.first_successor = previous->first_successor + previous->successor_count;
  }
  node.successor_count = (uint32_t)graph->successors.count - node.first_successor;
  return ARRAY_PUSH(&graph->nodes, node, error);
}

// Fills an empty graph with the blocks of `old`, and a new one on the edge.
static bool copy_with_split(const FlowGraph *old, uint32_t from, uint32_t to, FlowGraph *graph,
                            Error *error) {
  size_t split = 0;
  for (uint32_t block = 0; block < old->nodes.count; block++) {
    const FlowNode *node = &old->nodes.items[block];
    if (block == to &&
        !(ARRAY_PUSH(&graph->successors, to + 1, error) && flow_graph_add_block(graph, error)))
      return false;
    for (uint32_t edge = 0; edge < node->successor_count; edge++) {
      uint32_t target = old->successors.items[node->first_successor + edge];
      bool is_split = block == from && target == to;
      split += is_split;
      if (!ARRAY_PUSH(&graph->successors, target + (target >= to && !is_split), error))
        return false;
    }
    if (!flow_graph_add_block(graph, error))
      return false;
  }
  return split == 1 || FAIL(error, ERROR_ANALYSIS_FAILED, "two blocks have several edges");
}

bool flow_graph_split_edge(FlowGraph *graph, uint32_t from, uint32_t to, Error *error) {
  SCOPED(flow_graph_free) FlowGraph old = *graph;
  *graph = (FlowGraph){0};
  return copy_with_split(&old, from, to, graph, error);
}

// The parent links serve as the stack, so depth costs nothing.
static void search_from_entry(FlowGraph *graph) {
  FlowNode *entry = graph->nodes.items;
  entry->preorder = graph->reachable_count++;
  FlowNode *node = entry;
  while (node != entry || node->edges_followed < node->successor_count) {
    if (node->edges_followed == node->successor_count) {
      node = &entry[node->parent];
      continue;
    }
    FlowNode *next = flow_successor(graph, node, node->edges_followed++);
    if (next->preorder == NOT_REACHED) {
      next->preorder = graph->reachable_count++;
      next->parent = (uint32_t)(node - entry);
      node = next;
    }
  }
}

bool flow_graph_finish(FlowGraph *graph, Error *error) {
  if (graph->nodes.count == 0)
    return FAIL(error, ERROR_BAD_BITCODE, "a function's body has no block");
  for (size_t edge = 0; edge < graph->successors.count; edge++) {
    uint32_t target = graph->successors.items[edge];
    if (target == 0 || target >= graph->nodes.count)
      return FAIL(error, ERROR_BAD_BITCODE, "a branch leads to the entry, or out of its function");
    graph->nodes.items[target].predecessor_count++;
  }
  graph->reachable_count = 0;
  search_from_entry(graph);
  return true;
}
