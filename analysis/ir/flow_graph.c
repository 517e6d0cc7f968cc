#include "analysis/ir/flow_graph.h"

#include "analysis/base/interner.h"

#include <llvm-c/Core.h>

void flow_graph_free(FlowGraph *graph) {
  array_free(&graph->nodes);
  array_free(&graph->successors);
}

static bool add_nodes(FlowGraph *graph, LLVMValueRef function, Error *error) {
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
       block = LLVMGetNextBasicBlock(block)) {
    FlowNode node = {.block = block,
                     .successor_count = LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(block)),
                     .preorder = NOT_REACHED};
    if (!ARRAY_PUSH(&graph->nodes, node, error))
      return false;
  }
  return true;
}

static bool add_edges_of(FlowGraph *graph, FlowNode *node, const Interner *numbers, Error *error) {
  if (graph->successors.count + node->successor_count >= UINT32_MAX)
    return FAIL(error, ERROR_ANALYSIS_FAILED, "the function has too many edges");
  node->first_successor = (uint32_t)graph->successors.count;
  LLVMValueRef terminator = LLVMGetBasicBlockTerminator(node->block);
  for (uint32_t edge = 0; edge < node->successor_count; edge++) {
    LLVMBasicBlockRef target = LLVMGetSuccessor(terminator, edge);
    size_t number;
    if (!interner_find(numbers, KEY_OF(target), &number))
      return FAIL(error, ERROR_BAD_BITCODE, "a branch leaves its function");
    if (!ARRAY_PUSH(&graph->successors, (uint32_t)number, error))
      return false;
    graph->nodes.items[number].predecessor_count++;
  }
  return true;
}

static bool add_edges(FlowGraph *graph, Error *error) {
  // No edge may lead to the entry, so a lone block has none.
  if (graph->nodes.count == 1)
    return true;
  SCOPED(interner_free) Interner numbers = {0};
  for (size_t index = 0; index < graph->nodes.count; index++) {
    size_t number;
    if (!interner_add(&numbers, KEY_OF(graph->nodes.items[index].block), &number, error))
      return false;
  }
  for (size_t index = 0; index < graph->nodes.count; index++)
    if (!add_edges_of(graph, &graph->nodes.items[index], &numbers, error))
      return false;
  return true;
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

bool flow_graph_build(FlowGraph *graph, LLVMValueRef function, Error *error) {
  if (!add_nodes(graph, function, error) || !add_edges(graph, error))
    return false;
  search_from_entry(graph);
  return true;
}
