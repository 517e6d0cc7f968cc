// The counting rules. A new property is a line in properties.h and its rule here.
#include "analysis/census/census.h"

#include "analysis/census/loops.h"

// LLVM's default thresholds.
enum { BIG_BLOCK_ABOVE = 500, MEDIUM_BLOCK_ABOVE = 15, MANY_ARGUMENTS_ABOVE = 4 };

#define TALLY(census, name) ((census)->properties.values[PROPERTY_##name])

static const uint8_t operand_properties[] = {
    [OPERAND_INSTRUCTION] = PROPERTY_InstructionOperandCount,
    [OPERAND_ARGUMENT] = PROPERTY_ArgumentOperandCount,
    [OPERAND_BLOCK] = PROPERTY_BasicBlockOperandCount,
    [OPERAND_METADATA] = PROPERTY_UnknownOperandCount,
    [OPERAND_ASSEMBLY] = PROPERTY_InlineAsmOperandCount,
    [OPERAND_GLOBAL] = PROPERTY_GlobalValueOperandCount,
    [OPERAND_INTEGER] = PROPERTY_ConstantIntOperandCount,
    [OPERAND_REAL] = PROPERTY_ConstantFPOperandCount,
    [OPERAND_OTHER_CONSTANT] = PROPERTY_ConstantOperandCount,
};

static void count_call_result(Census *census, TypeClass result) {
  TALLY(census, CallReturnsIntegerCount) += result == CLASS_INTEGER;
  TALLY(census, CallReturnsFloatCount) += result == CLASS_FLOAT || result == CLASS_OTHER_REAL;
  TALLY(census, CallReturnsPointerCount) += result == CLASS_POINTER;
  TALLY(census, CallReturnsVectorIntCount) += result == CLASS_INTEGER_VECTOR;
  TALLY(census, CallReturnsVectorFloatCount) += result == CLASS_REAL_VECTOR;
  TALLY(census, CallReturnsVectorPointerCount) += result == CLASS_POINTER_VECTOR;
}

// For `call` alone.
static void count_call(Census *census, const Body *body, const Instruction *call) {
  const Operand *end = &body->operands.items[call->first_operand + call->operand_count];
  const Operand *arguments = end - call->argument_count;
  bool has_pointer = false;
  for (const Operand *argument = arguments; argument < end; argument++)
    has_pointer |= argument->type == CLASS_POINTER;
  TALLY(census, CallWithPointerArgumentCount) += has_pointer;
  TALLY(census, CallWithManyArgumentsCount) += call->argument_count > MANY_ARGUMENTS_ABOVE;

  OperandKind callee = arguments[-1].kind;
  bool is_direct = operand_is_constant(callee) || callee == OPERAND_ASSEMBLY;
  TALLY(census, DirectCallCount) += is_direct;
  TALLY(census, IndirectCallCount) += !is_direct;
  count_call_result(census, call->result);
}

static void count_instruction(Census *census, const Body *body, const Instruction *instruction) {
  unsigned opcode = instruction->opcode;
  const Symbol *callee = instruction->calls_as_declared ? instruction->callee : NULL;
  if (opcode == OPCODE_Call) {
    if (callee && is_intrinsic_name(callee->name)) {
      // Calls of llvm.dbg.* need no such test, as LLVM turns them into debug records.
      if (text_equal(callee->name, TEXT("llvm.pseudoprobe")))
        return;
      TALLY(census, IntrinsicCount)++;
    }
    count_call(census, body, instruction);
  }
  if (callee && callee->has_body) {
    TALLY(census, DirectCallsToDefinedFunctions)++;
    census->recursive_calls += callee == body->function;
  }

  TALLY(census, TotalInstructionCount)++;
  TALLY(census, LoadInstCount) += opcode == OPCODE_Load;
  TALLY(census, StoreInstCount) += opcode == OPCODE_Store;
  TALLY(census, CastInstructionCount) += opcode_is_cast(opcode);
  TALLY(census, FloatingPointInstructionCount) += instruction->result == CLASS_FLOAT;
  TALLY(census, IntegerInstructionCount) += instruction->result == CLASS_INTEGER;
  const Operand *operand = &body->operands.items[instruction->first_operand];
  for (const Operand *end = operand + instruction->operand_count; operand < end; operand++)
    census->properties.values[operand_properties[operand->kind]]++;
}

static void count_terminator(Census *census, unsigned opcode, uint32_t targets) {
  if (opcode == OPCODE_Br) {
    TALLY(census, BranchInstructionCount)++;
    TALLY(census, BranchSuccessorCount) += targets;
    TALLY(census, UnconditionalBranchCount) += targets == 1;
    TALLY(census, ConditionalBranchCount) += targets == 2;
    TALLY(census, BlocksReachedFromConditionalInstruction) += targets == 2 ? targets : 0;
  } else if (opcode == OPCODE_Switch) {
    TALLY(census, SwitchInstructionCount)++;
    TALLY(census, SwitchSuccessorCount) += targets;
    TALLY(census, BlocksReachedFromConditionalInstruction) += targets;
  }
}

static void count_edges(Census *census, const FlowGraph *graph, const FlowNode *node) {
  TALLY(census, BasicBlocksWithSingleSuccessor) += node->successor_count == 1;
  TALLY(census, BasicBlocksWithTwoSuccessors) += node->successor_count == 2;
  TALLY(census, BasicBlocksWithMoreThanTwoSuccessors) += node->successor_count > 2;
  TALLY(census, BasicBlocksWithSinglePredecessor) += node->predecessor_count == 1;
  TALLY(census, BasicBlocksWithTwoPredecessors) += node->predecessor_count == 2;
  TALLY(census, BasicBlocksWithMoreThanTwoPredecessors) += node->predecessor_count > 2;
  TALLY(census, ControlFlowEdgeCount) += node->successor_count;
  if (node->successor_count > 1)
    for (uint32_t edge = 0; edge < node->successor_count; edge++)
      TALLY(census, CriticalEdgeCount) += flow_successor(graph, node, edge)->predecessor_count > 1;
}

// LLVM judges a block's size by the function's running total, and published numbers depend on it.
static void count_block_size(Census *census) {
  TALLY(census, BasicBlockCount)++;
  if (TALLY(census, TotalInstructionCount) > BIG_BLOCK_ABOVE)
    TALLY(census, BigBasicBlocks)++;
  else if (TALLY(census, TotalInstructionCount) > MEDIUM_BLOCK_ABOVE)
    TALLY(census, MediumBasicBlocks)++;
  else
    TALLY(census, SmallBasicBlocks)++;
}

bool census_take(const Body *body, Census *census, Error *error) {
  *census = (Census){0};
  const FlowNode *block = body->graph.nodes.items;
  for (size_t index = 0; index < body->instructions.count; index++) {
    const Instruction *instruction = &body->instructions.items[index];
    bool reachable = block->preorder != NOT_REACHED;
    census->opcodes.values[instruction->opcode]++;
    if (reachable)
      count_instruction(census, body, instruction);
    if (!opcode_is_terminator(instruction->opcode))
      continue;
    if (reachable) {
      count_terminator(census, instruction->opcode, block->successor_count);
      count_edges(census, &body->graph, block);
      count_block_size(census);
    }
    block++;
  }
  LoopCounts loops;
  if (!loops_count(&body->graph, &body->dominators, &loops, NULL, error))
    return false;
  TALLY(census, MaxLoopDepth) = loops.max_depth;
  TALLY(census, TopLevelLoopCount) = loops.outermost;
  return true;
}

void census_count_uses(Census *census, const Symbol *function) {
  TALLY(census, Uses) = function->references + function->is_visible;
  census->self_references = function->self_references;
}

// Extraction leaves the body as it is, makes the function visible, and drops all other bodies,
// initializers and aliases.
Properties census_in_isolation(const Census *census) {
  Properties properties = census->properties;
  properties.values[PROPERTY_DirectCallsToDefinedFunctions] = census->recursive_calls;
  properties.values[PROPERTY_Uses] = census->self_references + 1;
  return properties;
}
