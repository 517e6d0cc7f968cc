#include "analysis/direct/expansion.h"

#include "analysis/direct/constants.h"
#include "analysis/direct/operands.h"

// Each new block takes a pass over the function, so a function with more is left to LLVM.
enum { MAX_EDGE_EXPANSIONS = 64 };

// Its operands may be expanded too, and then they join `expansions`.
static void expand(Reader *reader, const IrValue *value) {
  Body *body = &reader->body;
  Compound *compound = &reader->compounds.items[value->link];
  size_t first = body->operands.count;
  if (compound->last_expansion == reader->expansion_number ||
      !ARRAY_RESERVE(&body->operands, first + compound->operand_count, reader->error))
    return;
  compound->last_expansion = reader->expansion_number;
  for (uint32_t index = 0; index < compound->operand_count; index++) {
    const IrValue *operand = compound_operand(reader, compound, index);
    add_use(reader, (Use){operand->type, (uint32_t)(operand - reader->values.items)});
  }
  add_instruction(reader, compound->opcode, value->type, first, body->operands.count);
}

// LLVM expands each operand afresh, but makes a part that recurs within one operand only once. The
// order of the new instructions is not LLVM's, which changes no count.
void expand_operands(Reader *reader) {
  while (reader->expansions.count && is_sure(reader)) {
    size_t other_operands = reader->expansions.count - 1;
    reader->expansion_number++;
    while (reader->expansions.count > other_operands && is_sure(reader))
      expand(reader, &reader->values.items[reader->expansions.items[--reader->expansions.count]]);
  }
}

// Moves the instructions from `first` on to just before the block.
static void move_before_block(Reader *reader, size_t first, uint32_t block) {
  Body *body = &reader->body;
  size_t count = body->instructions.count;
  if (!ARRAY_RESERVE(&body->instructions, 2 * count - first, reader->error))
    return;
  Instruction *items = body->instructions.items;
  size_t place = 0;
  for (uint32_t ended = 0; ended < block; place++)
    ended += opcode_is_terminator(items[place].opcode);
  memmove(items + place + count - first, items + place, (count - place) * sizeof *items);
  memcpy(items + place, items + count, (count - first) * sizeof *items);
}

// Does the first of the pending expansions, and those of the others that are on the same edge.
static void expand_on_first_edge(Reader *reader) {
  Body *body = &reader->body;
  EdgeExpansion *pending = reader->edge_expansions.items;
  EdgeExpansion edge = pending[0];
  size_t kept = 0;
  for (size_t index = 0; index < reader->edge_expansions.count; index++) {
    EdgeExpansion other = pending[index];
    if (other.from == edge.from && other.to == edge.to)
      (void)ARRAY_PUSH(&reader->expansions, other.value, reader->error);
    else
      pending[kept++] = (EdgeExpansion){other.from + (other.from >= edge.to),
                                        other.to + (other.to >= edge.to), other.value};
  }
  reader->edge_expansions.count = kept;

  size_t first = body->instructions.count;
  expand_operands(reader);
  size_t target = body->operands.count;
  if (ARRAY_PUSH(&body->operands, ((Operand){OPERAND_BLOCK, CLASS_OTHER}), reader->error) &&
      add_instruction(reader, OPCODE_Br, reader->void_type, target, target + 1) &&
      flow_graph_split_edge(&body->graph, edge.from, edge.to, reader->error))
    move_before_block(reader, first, edge.to);
}

void expand_on_edges(Reader *reader) {
  if (reader->edge_expansions.count == 0)
    return;
  require(reader, reader->edge_expansions.count <= MAX_EDGE_EXPANSIONS,
          "too many phis have constants that become instructions");
  // A block between an exception's edge and its pad would not be valid.
  for (size_t index = 0; index < reader->edge_expansions.count; index++)
    require(
        reader,
        !opcode_is_pad(reader->blocks.items[reader->edge_expansions.items[index].to].first_opcode),
        "a phi before a pad has a constant that becomes instructions");
  while (reader->edge_expansions.count && is_sure(reader))
    expand_on_first_edge(reader);
  require(reader, is_sure(reader) && body_finish(&reader->body, reader->error),
          "an edge cannot be split");
}
