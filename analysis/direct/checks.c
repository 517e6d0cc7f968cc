#include "analysis/direct/checks.h"

// As in LLVM, every block dominates one that is unreachable, and an unreachable one no other.
static bool block_dominates(const Body *body, uint32_t above, uint32_t below) {
  uint32_t top = body->graph.nodes.items[above].preorder;
  uint32_t bottom = body->graph.nodes.items[below].preorder;
  return bottom == NOT_REACHED || (top != NOT_REACHED && dominates(&body->dominators, top, bottom));
}

// Pads are entered only in the ways that exceptions take, and nothing else is.
static bool may_enter(const IrBlock *from, bool is_last_edge, const IrBlock *to) {
  unsigned first = to->first_opcode;
  bool is_funclet = first == OPCODE_CleanupPad || first == OPCODE_CatchSwitch;
  if (from->unwinds && is_last_edge)
    return is_funclet || (first == OPCODE_LandingPad && from->terminator == OPCODE_Invoke);
  if (from->terminator == OPCODE_CatchSwitch)
    return first == OPCODE_CatchPad && to->catch_switch == from->catch_switch;
  return !opcode_is_pad(first);
}

static void check_edges(Reader *reader) {
  const FlowGraph *graph = &reader->body.graph;
  IrBlock *blocks = reader->blocks.items;
  for (uint32_t from = 0; from < graph->nodes.count; from++) {
    const FlowNode *node = &graph->nodes.items[from];
    for (uint32_t edge = 0; edge < node->successor_count; edge++) {
      uint32_t to = graph->successors.items[node->first_successor + edge];
      require(reader, may_enter(&blocks[from], edge + 1 == node->successor_count, &blocks[to]),
              "an edge and a pad do not suit each other");
      blocks[to].predecessors += edge_print(from);
      blocks[to].entries += !block_dominates(&reader->body, to, from);
    }
  }
  for (const IrBlock *block = blocks; block < blocks + graph->nodes.count; block++)
    require(reader, !block->phi_sources || block->phi_sources == NO_EDGES + block->predecessors,
            "a phi does not list the predecessors of its block");
}

// An invoke's result exists where its normal edge dominates. That edge must be the only way into
// its target, but for edges that come back from blocks that the target dominates.
static bool invoke_dominates(const Reader *reader, uint32_t invoke, const LateUse *use) {
  const Body *body = &reader->body;
  const FlowGraph *graph = &body->graph;
  uint32_t normal = graph->successors.items[graph->nodes.items[invoke].first_successor];
  if (use->block == invoke && use->phi_block == normal)
    return true;
  return reader->blocks.items[normal].entries == 1 && !block_dominates(body, normal, invoke) &&
         block_dominates(body, normal, use->block);
}

static bool dominates_use(const Reader *reader, const IrValue *value, const LateUse *use) {
  if (reader->body.graph.nodes.items[use->block].preorder == NOT_REACHED)
    return true;
  if (value->form == FORM_INVOKE)
    return invoke_dominates(reader, value->block, use);
  // Within a block, only a use that comes before its definition is left until now.
  if (value->block == use->block)
    return use->phi_block != 0;
  return block_dominates(&reader->body, value->block, use->block);
}

void check_function(Reader *reader) {
  check_edges(reader);
  for (size_t index = 0; index < reader->late_uses.count; index++) {
    const LateUse *use = &reader->late_uses.items[index];
    const IrValue *value = value_at(reader, use->value);
    require(reader, value->type == use->type, "an operand has the wrong type");
    require(reader, dominates_use(reader, value, use), "a definition does not dominate its use");
  }
}
