#include "analysis/machine/code.h"

#define NOWHERE UINT32_MAX

void code_free(Code *code) {
  array_free(&code->instructions);
  array_free(&code->blocks);
  array_free(&code->loops);
  flow_graph_free(&code->graph);
}

void mix_add(Mix *sum, const Mix *part) {
  sum->instructions += part->instructions;
  sum->packed += part->packed;
  sum->arithmetic += part->arithmetic;
  sum->wide_moves += part->wide_moves;
  sum->scalar_reals += part->scalar_reals;
  sum->calls += part->calls;
  sum->stores += part->stores;
  sum->bits = (int64_t)larger((uint64_t)sum->bits, (uint64_t)part->bits);
  sum->shape += part->shape;
}

static bool decode_all(Code *code, Disassembler *disassembler, const ObjectFunction *function,
                       Error *error) {
  if (function->size >= UINT32_MAX)
    return FAIL(error, ERROR_ANALYSIS_FAILED, "a function has 4 GiB of code or more");
  code->instructions.count = code->unknown_bytes = 0;
  for (uint64_t offset = 0; offset < function->size;) {
    MachineInstruction next =
        disassembler_decode(disassembler, function->bytes + offset, function->size - offset);
    next.offset = (uint32_t)offset;
    offset += next.size;
    if (next.work == WORK_UNKNOWN)
      code->unknown_bytes += next.size;
    else if (!ARRAY_PUSH(&code->instructions, next, error))
      return false;
  }
  code->size = function->size;
  while (function->may_be_padded && code->instructions.count > 1 &&
         code->instructions.items[code->instructions.count - 1].work == WORK_PADDING)
    code->size = code->instructions.items[--code->instructions.count].offset;
  return true;
}

// What is known of each instruction while the blocks are being found.
typedef struct {
  uint32_t target; // The instruction that it branches to, or NOWHERE.
  uint32_t block;  // At first it is only whether a block starts here.
} Mark;

static uint32_t local_target(const Code *code, const ObjectFile *file,
                             const ObjectFunction *function, const MachineInstruction *branch) {
  ObjectName unused;
  CodeAddress own = {function->address.section, function->address.offset + branch->offset};
  if (branch->target != TARGET_CODE || branch->flow == FLOW_CALL ||
      (!file->is_linked && object_file_relocation(file, own, branch->size, &unused)))
    return NOWHERE;
  uint64_t offset = branch->offset + (uint64_t)branch->amount;
  size_t low = 0;
  for (size_t high = code->instructions.count; low < high;) {
    size_t middle = (low + high) / 2;
    if (code->instructions.items[middle].offset < offset)
      low = middle + 1;
    else
      high = middle;
  }
  return low < code->instructions.count && code->instructions.items[low].offset == offset
             ? (uint32_t)low
             : NOWHERE;
}

static Mix mix_of(const MachineInstruction *first, const MachineInstruction *end) {
  Mix mix = {.instructions = end - first};
  int64_t counts[WORK_ARITHMETIC + 1] = {0};
  for (const MachineInstruction *each = first; each < end; each++) {
    counts[each->work]++;
    mix.calls += each->flow == FLOW_CALL;
    mix.stores += each->stores;
    if (each->work >= WORK_WIDE_MOVE && each->bits > mix.bits)
      mix.bits = each->bits;
    if (each->work != WORK_PADDING)
      mix.shape += (uint64_t)each->form * each->form;
  }
  mix.wide_moves = counts[WORK_WIDE_MOVE];
  mix.scalar_reals = counts[WORK_SCALAR_REAL];
  mix.arithmetic = counts[WORK_ARITHMETIC];
  if (mix.arithmetic || ((mix.wide_moves || counts[WORK_SHUFFLE]) && !mix.scalar_reals))
    mix.arithmetic += counts[WORK_MAYBE_PACKED];
  mix.packed = mix.arithmetic + counts[WORK_SHUFFLE];
  return mix;
}

static bool find_blocks(Code *code, const ObjectFile *file, const ObjectFunction *function,
                        Mark *marks, Error *error) {
  const MachineInstruction *all = code->instructions.items;
  uint32_t count = (uint32_t)code->instructions.count;
  for (uint32_t i = 0; i < count; i++) {
    if (all[i].flow == FLOW_ON || all[i].flow == FLOW_CALL)
      continue;
    marks[i + 1].block = true;
    if ((marks[i].target = local_target(code, file, function, &all[i])) != NOWHERE)
      marks[marks[i].target].block = true;
  }
  code->blocks.count = 0;
  if (!ARRAY_PUSH(&code->blocks, (CodeBlock){0}, error))
    return false;
  for (uint32_t first = 0, end = 1; end <= count; end++) {
    if (end < count && !marks[end].block)
      continue;
    marks[first].block = (uint32_t)code->blocks.count;
    if (!ARRAY_PUSH(&code->blocks, ((CodeBlock){first, end, .mix = mix_of(all + first, all + end)}),
                    error))
      return false;
    first = end;
  }
  return true;
}

typedef struct {
  uint32_t next[2];     // The blocks that it is known to lead to, or 0.
  uint32_t first_guess; // The blocks that it is guessed to lead to, as a list that ends with 0.
  uint32_t next_guess;
  bool is_reached;
} Links;

static const MachineInstruction *last_of(const Code *code, uint32_t block) {
  return &code->instructions.items[code->blocks.items[block].end - 1];
}

static void reach(Links *links, uint32_t *pending, uint32_t start) {
  size_t count = 0;
  pending[count++] = start;
  links[start].is_reached = true;
  while (count) {
    const Links *from = &links[pending[--count]];
    for (size_t i = 0; i < COUNT_OF(from->next); i++)
      if (from->next[i] && !links[from->next[i]].is_reached)
        links[pending[count++] = from->next[i]].is_reached = true;
  }
}

// The cases of a jump table, and the handlers of exceptions, are reached by no branch. Each is
// taken for a case of the last such jump before it, or else for another entry.
static void guess_links(const Code *code, Links *links, uint32_t *pending) {
  for (uint32_t block = 1, table = 0; block < code->blocks.count; block++) {
    const MachineInstruction *last = last_of(code, block);
    if (!links[block].is_reached && last->work != WORK_PADDING) {
      links[block].next_guess = links[table].first_guess;
      links[table].first_guess = block;
      reach(links, pending, block);
    }
    // A jump that follows the epilogue is a tail call.
    if (last->flow == FLOW_JUMP && last->target == TARGET_NONE &&
        (last == code->instructions.items || last[-1].stack != STACK_SHRINK))
      table = block;
  }
}

static bool build_graph(Code *code, const Mark *marks, Arena *arena, Error *error) {
  uint32_t count = (uint32_t)code->blocks.count;
  Links *links = ARENA_NEW(arena, Links, count, error);
  uint32_t *pending = ARENA_NEW(arena, uint32_t, count, error);
  if (!links || !pending)
    return false;
  for (uint32_t block = 1; block < count; block++) {
    Flow flow = last_of(code, block)->flow;
    uint32_t target = marks[code->blocks.items[block].end - 1].target;
    links[block].next[0] =
        flow != FLOW_JUMP && flow != FLOW_END && block + 1 < count ? block + 1 : 0;
    if ((flow == FLOW_JUMP || flow == FLOW_BRANCH) && target != NOWHERE)
      links[block].next[1] = marks[target].block;
  }
  links[0].next[0] = 1;
  reach(links, pending, 0);
  guess_links(code, links, pending);
  FlowGraph *graph = &code->graph;
  graph->nodes.count = graph->successors.count = 0;
  for (uint32_t block = 0; block < count; block++) {
    for (size_t i = 0; i < COUNT_OF(links->next); i++)
      if (links[block].next[i] && !ARRAY_PUSH(&graph->successors, links[block].next[i], error))
        return false;
    for (uint32_t guess = links[block].first_guess; guess; guess = links[guess].next_guess)
      if (!ARRAY_PUSH(&graph->successors, guess, error))
        return false;
    if (!flow_graph_add_block(graph, error))
      return false;
  }
  return flow_graph_finish(graph, error);
}

// `members` go by preorder, and so do `numbers`, which get the loop of each header.
static bool list_loops(Code *code, const LoopMember *members, uint32_t *numbers, Error *error) {
  const FlowGraph *graph = &code->graph;
  for (uint32_t block = 1; block < code->blocks.count; block++) {
    uint32_t order = graph->nodes.items[block].preorder;
    if (order == NOT_REACHED || members[order].header != order)
      continue;
    if (!ARRAY_PUSH(&code->loops,
                    ((CodeLoop){block, block, .is_innermost = members[order].levels == 1}), error))
      return false;
    numbers[order] = (uint32_t)code->loops.count;
  }
  for (uint32_t block = 1; block < code->blocks.count; block++) {
    const FlowNode *node = &graph->nodes.items[block];
    uint32_t number = node->preorder == NOT_REACHED ? 0 : numbers[members[node->preorder].header];
    if (!(code->blocks.items[block].loop = number))
      continue;
    CodeLoop *loop = &code->loops.items[number - 1];
    mix_add(&loop->mix, &code->blocks.items[block].mix);
    for (uint32_t edge = 0; edge < node->successor_count; edge++)
      if (graph->successors.items[node->first_successor + edge] == loop->header)
        loop->latch = block;
  }
  return true;
}

static bool has_backward_branch(const Code *code, const Mark *marks) {
  for (uint32_t block = 1; block < code->blocks.count; block++) {
    uint32_t last = code->blocks.items[block].end - 1;
    Flow flow = code->instructions.items[last].flow;
    if ((flow == FLOW_JUMP || flow == FLOW_BRANCH) && marks[last].target <= last)
      return true;
  }
  return false;
}

static bool find_loops(Code *code, const Mark *marks, Arena *arena, Error *error) {
  code->loops.count = 0;
  if (!has_backward_branch(code, marks))
    return true;
  Dominators dominators;
  LoopCounts counts;
  LoopMember *members = ARENA_NEW(arena, LoopMember, code->blocks.count, error);
  uint32_t *numbers = ARENA_NEW(arena, uint32_t, code->blocks.count, error);
  return members && numbers && build_graph(code, marks, arena, error) &&
         dominators_find(&code->graph, arena, &dominators, error) &&
         loops_count(&code->graph, &dominators, &counts, members, error) &&
         list_loops(code, members, numbers, error);
}

// Scalar code moves whole structures through vector registers too. So wide moves are packed
// operations only in a loop that does nothing but copy or fill.
static void sum_up(Code *code) {
  code->mix = (Mix){0};
  for (size_t i = 0; i < code->blocks.count; i++) {
    Mix mix = code->blocks.items[i].mix;
    mix.bits = mix.packed ? mix.bits : 0;
    mix_add(&code->mix, &mix);
  }
  for (size_t i = 0; i < code->loops.count; i++) {
    CodeLoop *loop = &code->loops.items[i];
    Mix *mix = &loop->mix;
    if (loop->is_innermost && mix->stores && mix->wide_moves >= mix->stores && !mix->packed &&
        !mix->calls && !mix->scalar_reals && loop->header == loop->latch) {
      mix->packed = mix->wide_moves;
      mix_add(&code->mix, &(Mix){.packed = mix->packed, .bits = mix->bits});
    }
    mix->bits = mix->packed ? mix->bits : 0;
  }
}

bool code_read(Code *code, Disassembler *disassembler, const ObjectFile *file,
               const ObjectFunction *function, Error *error) {
  if (!decode_all(code, disassembler, function, error))
    return false;
  if (file->machine == MACHINE_OTHER)
    return true;
  SCOPED(arena_free) Arena arena = {0};
  Mark *marks = ARENA_NEW(&arena, Mark, code->instructions.count + 1, error);
  if (!marks || !find_blocks(code, file, function, marks, error) ||
      !find_loops(code, marks, &arena, error))
    return false;
  sum_up(code);
  return true;
}
