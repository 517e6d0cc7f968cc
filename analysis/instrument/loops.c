// Finds a function's loops, counts how often each is entered, and describes them.
#include "analysis/census/loops.h"

#include "analysis/instrument/stages.h"

#include <llvm-c/DebugInfo.h>

typedef struct BodyLoop {
  LLVMBasicBlockRef header;
  uint64_t outer;               // An optional index among the module's loops.
  uint64_t entries, iterations; // Counters.
  LLVMMetadataRef location;
  bool was_vectorized; // The vectorizer marks what it makes, and the scalar remainder too.
  bool has_vectors;
} BodyLoop;

typedef struct {
  Instrumenter *instrumenter;
  const InstrumentedBody *body;
  FlowGraph graph;
  Dominators dominators;
  LLVMBasicBlockRef *blocks; // By preorder numbers, as the dominators go.
} Search;

static void search_free(Search *search) {
  flow_graph_free(&search->graph);
}

void body_loops_free(BodyLoops *loops) {
  array_free(&loops->loops);
  interner_free(&loops->blocks);
  arena_free(&loops->arena);
}

static size_t block_number(const BodyLoops *loops, LLVMBasicBlockRef block) {
  size_t number = 0;
  interner_find(&loops->blocks, KEY_OF(block), &number);
  return number;
}

uint64_t loop_around(const BodyLoops *loops, LLVMValueRef instruction) {
  return loops->loop_of_block[block_number(loops, LLVMGetInstructionParent(instruction))];
}

static bool make_graph(Search *search, BodyLoops *loops, Error *error) {
  LLVMValueRef function = search->body->definition.function;
  size_t number = 0;
  EACH_BLOCK(block, function) {
    if (!interner_add(&loops->blocks, KEY_OF(block), &number, error))
      return false;
  }
  EACH_BLOCK(block, function) {
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
    for (unsigned edge = 0; edge < LLVMGetNumSuccessors(terminator); edge++)
      if (!ARRAY_PUSH(&search->graph.successors,
                      (uint32_t)block_number(loops, LLVMGetSuccessor(terminator, edge)), error))
        return false;
    if (!flow_graph_add_block(&search->graph, error))
      return false;
  }
  size_t count = loops->blocks.keys.count;
  if (!flow_graph_finish(&search->graph, error) ||
      !(search->blocks = ARENA_NEW(&loops->arena, LLVMBasicBlockRef, count, error)) ||
      !(loops->loop_of_block = ARENA_NEW(&loops->arena, uint64_t, count, error)))
    return false;
  EACH_BLOCK(block, function) {
    uint32_t preorder = search->graph.nodes.items[block_number(loops, block)].preorder;
    if (preorder != NOT_REACHED)
      search->blocks[preorder] = block;
  }
  return dominators_find(&search->graph, &loops->arena, &search->dominators, error);
}

// The place that the vectorizer's remarks give is the first location in the loop's metadata.
static void read_latch(BodyLoop *loop, LLVMValueRef latch, LLVMContextRef context) {
  LLVMValueRef node =
      LLVMGetMetadata(latch, LLVMGetMDKindIDInContext(context, "llvm.loop", strlen("llvm.loop")));
  LLVMMetadataRef start = NULL;
  for (unsigned i = node ? LLVMGetMDNodeNumOperands(node) : 0; i-- > 1;) {
    LLVMValueRef item = LLVMGetOperand(node, i);
    if (!item || !LLVMIsAMDNode(item))
      continue;
    if (LLVMGetMetadataKind(LLVMValueAsMetadata(item)) == LLVMDILocationMetadataKind) {
      start = LLVMValueAsMetadata(item);
      continue;
    }
    unsigned size = 0;
    LLVMValueRef first = LLVMGetMDNodeNumOperands(item) ? LLVMGetOperand(item, 0) : NULL;
    const char *name = first ? LLVMGetMDString(first, &size) : NULL;
    loop->was_vectorized |= name && text_is((Text){name, size}, "llvm.loop.isvectorized");
  }
  if (start || !loop->location)
    loop->location = start ? start : LLVMInstructionGetDebugLoc(latch);
}

// 1 if the block that `branch` ends goes on to the header, and else 0.
static LLVMValueRef build_is_taken(Builder *builder, LLVMValueRef branch,
                                   LLVMBasicBlockRef header) {
  build_before(builder, branch);
  if (!LLVMIsConditional(branch))
    return build_constant(builder, 1);
  return LLVMBuildSelect(builder->ir, LLVMGetCondition(branch),
                         build_constant(builder, LLVMGetSuccessor(branch, 0) == header),
                         build_constant(builder, LLVMGetSuccessor(branch, 1) == header), "");
}

static bool is_in_loop(const Search *search, const BodyLoops *loops, uint32_t header,
                       LLVMBasicBlockRef predecessor) {
  uint32_t preorder = search->graph.nodes.items[block_number(loops, predecessor)].preorder;
  return preorder != NOT_REACHED && dominates(&search->dominators, header, preorder);
}

// This costs an addition in every iteration, but it serves a loop with any ways in.
static LLVMValueRef build_is_first(Search *search, const BodyLoops *loops, uint32_t header) {
  Builder *builder = &search->instrumenter->builder;
  LLVMBasicBlockRef block = search->blocks[header];
  LLVMValueRef first = LLVMGetFirstInstruction(block);
  build_before(builder, first);
  LLVMValueRef phi = LLVMBuildPhi(builder->ir, builder->word, "");
  EACH_OF(use, LLVMGetFirstUse(LLVMBasicBlockAsValue(block)), LLVMGetNextUse) {
    if (!LLVMIsAInstruction(LLVMGetUser(use))) // It is a blockaddress.
      continue;
    LLVMBasicBlockRef from = LLVMGetInstructionParent(LLVMGetUser(use));
    LLVMValueRef amount = build_constant(builder, !is_in_loop(search, loops, header, from));
    LLVMAddIncoming(phi, &amount, &from, 1);
  }
  while (LLVMIsAPHINode(first) || LLVMIsALandingPadInst(first))
    first = LLVMGetNextInstruction(first);
  build_before(builder, first);
  return phi;
}

static BodyLoop start_loop(Search *search, const BodyLoops *loops, uint32_t header) {
  Builder *builder = &search->instrumenter->builder;
  BodyLoop loop = {.header = search->blocks[header]};
  LLVMValueRef way_in = NULL;
  size_t ways_in = 0;
  for (uint32_t edge = 0; edge < search->dominators.nodes[header].predecessor_count; edge++) {
    uint32_t from = predecessor_of(&search->dominators, header, edge);
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(search->blocks[from]);
    if (dominates(&search->dominators, header, from)) {
      read_latch(&loop, terminator, builder->context);
    } else {
      way_in = terminator;
      ways_in++;
    }
  }
  if (!loop.location)
    loop.location = LLVMInstructionGetDebugLoc(LLVMGetBasicBlockTerminator(loop.header));
  LLVMValueRef amount = ways_in == 1 && LLVMIsABranchInst(way_in)
                            ? build_is_taken(builder, way_in, loop.header)
                            : build_is_first(search, loops, header);
  loop.entries = count_here(search->instrumenter, search->body, &(Worth){0}, amount);
  return loop;
}

bool body_loops_find(Instrumenter *instrumenter, const InstrumentedBody *body, BodyLoops *loops,
                     Error *error) {
  SCOPED(search_free) Search search = {.instrumenter = instrumenter, .body = body};
  if (!make_graph(&search, loops, error))
    return false;
  LoopCounts counts;
  LoopMember *members = ARENA_NEW(&loops->arena, LoopMember, search.graph.reachable_count, error);
  if (!members || !loops_count(&search.graph, &search.dominators, &counts, members, error))
    return false;
  // In preorder a header comes before its loop's blocks, and the entry, 0, is in no loop.
  for (uint32_t block = 1; block < search.graph.reachable_count; block++) {
    uint64_t *number = &loops->loop_of_block[block_number(loops, search.blocks[block])];
    bool is_header = members[block].header == block;
    uint32_t around = is_header ? members[block].outer : members[block].header;
    *number = loops->loop_of_block[block_number(loops, search.blocks[around])];
    if (!is_header)
      continue;
    BodyLoop loop = start_loop(&search, loops, block);
    loop.outer = *number;
    if (!ARRAY_PUSH(&loops->loops, loop, error))
      return false;
    *number = instrumenter->description.loops.count + loops->loops.count;
  }
  return true;
}

static bool is_vector(LLVMValueRef value) {
  LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(value));
  return kind == LLVMVectorTypeKind || kind == LLVMScalableVectorTypeKind;
}

void body_loops_describe(Instrumenter *instrumenter, const InstrumentedBody *body, BodyLoops *loops,
                         const Counted *counted) {
  ModuleDescription *description = &instrumenter->description;
  for (size_t i = body->count; i-- > 0;) {
    if (!counted[i].loop)
      continue;
    LLVMValueRef instruction = body->instructions[i];
    BodyLoop *loop = &loops->loops.items[counted[i].loop - 1 - description->loops.count];
    loop->has_vectors |=
        is_vector(LLVMIsAStoreInst(instruction) ? LLVMGetOperand(instruction, 0) : instruction);
    if (LLVMGetInstructionParent(instruction) == loop->header)
      loop->iterations = counted[i].counter - 1;
  }
  for (const BodyLoop *loop = loops->loops.items; loop < loops->loops.items + loops->loops.count;
       loop++)
    DESCRIBE(&description->loops, description->functions.count - 1,
             frame_at(instrumenter, body, loop->location),
             loop->location ? LLVMDILocationGetColumn(loop->location) : 0, loop->outer,
             loop->entries, loop->iterations, loop->was_vectorized && loop->has_vectors);
}
