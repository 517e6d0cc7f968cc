#include "analysis/ir/census.h"

#include "analysis/ir/loops.h"
#include "analysis/ir/uses.h"

#include <llvm-c/Core.h>

// LLVM's default thresholds.
enum { BIG_BLOCK_ABOVE = 500, MEDIUM_BLOCK_ABOVE = 15, MANY_ARGUMENTS_ABOVE = 4 };

#define TALLY(census, name) ((census)->properties.values[PROPERTY_##name])

static unsigned operand_property(LLVMValueRef operand) {
  switch (LLVMGetValueKind(operand)) {
  case LLVMFunctionValueKind:
  case LLVMGlobalAliasValueKind:
  case LLVMGlobalIFuncValueKind:
  case LLVMGlobalVariableValueKind:
    return PROPERTY_GlobalValueOperandCount;
  case LLVMConstantIntValueKind:
    return PROPERTY_ConstantIntOperandCount;
  case LLVMConstantFPValueKind:
    return PROPERTY_ConstantFPOperandCount;
  case LLVMBasicBlockValueKind:
    return PROPERTY_BasicBlockOperandCount;
  case LLVMInlineAsmValueKind:
    return PROPERTY_InlineAsmOperandCount;
  case LLVMArgumentValueKind:
    return PROPERTY_ArgumentOperandCount;
  case LLVMMetadataAsValueValueKind:
    return PROPERTY_UnknownOperandCount;
  default:
    // The C API gives an instruction's kind to constants that it has no name for, such as no_cfi.
    return LLVMIsConstant(operand) ? PROPERTY_ConstantOperandCount
                                   : PROPERTY_InstructionOperandCount;
  }
}

static bool is_floating_point(LLVMTypeKind kind) {
  return kind == LLVMHalfTypeKind || kind == LLVMBFloatTypeKind || kind == LLVMFloatTypeKind ||
         kind == LLVMDoubleTypeKind || kind == LLVMX86_FP80TypeKind || kind == LLVMFP128TypeKind ||
         kind == LLVMPPC_FP128TypeKind;
}

static void count_call_result(Census *census, LLVMTypeRef type) {
  LLVMTypeKind kind = LLVMGetTypeKind(type);
  if (kind == LLVMVectorTypeKind || kind == LLVMScalableVectorTypeKind) {
    kind = LLVMGetTypeKind(LLVMGetElementType(type));
    TALLY(census, CallReturnsVectorIntCount) += kind == LLVMIntegerTypeKind;
    TALLY(census, CallReturnsVectorFloatCount) += is_floating_point(kind);
    TALLY(census, CallReturnsVectorPointerCount) += kind == LLVMPointerTypeKind;
  } else {
    TALLY(census, CallReturnsIntegerCount) += kind == LLVMIntegerTypeKind;
    TALLY(census, CallReturnsFloatCount) += is_floating_point(kind);
    TALLY(census, CallReturnsPointerCount) += kind == LLVMPointerTypeKind;
  }
}

static void count_call_arguments(Census *census, LLVMValueRef call) {
  unsigned count = LLVMGetNumArgOperands(call);
  TALLY(census, CallWithManyArgumentsCount) += count > MANY_ARGUMENTS_ABOVE;
  for (unsigned index = 0; index < count; index++) {
    if (LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(call, index))) == LLVMPointerTypeKind) {
      TALLY(census, CallWithPointerArgumentCount)++;
      return;
    }
  }
}

// For `call` alone.
static void count_call(Census *census, LLVMValueRef call) {
  LLVMValueRef callee = LLVMGetCalledValue(call);
  if (LLVMIsConstant(callee) || LLVMIsAInlineAsm(callee))
    TALLY(census, DirectCallCount)++;
  else
    TALLY(census, IndirectCallCount)++;
  count_call_result(census, LLVMTypeOf(call));
  count_call_arguments(census, call);
}

// For `call`, `invoke` and `callbr`.
static void count_defined_callee(Census *census, LLVMValueRef call) {
  LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(call));
  if (callee && !LLVMIsDeclaration(callee) &&
      LLVMGlobalGetValueType(callee) == LLVMGetCalledFunctionType(call)) {
    TALLY(census, DirectCallsToDefinedFunctions)++;
    census->recursive_calls += callee == census->function;
  }
}

// Calls of llvm.dbg.* need no such test: LLVM's readers turn them into debug records.
static bool is_pseudo_probe(LLVMValueRef intrinsic_call) {
  Text name;
  name.data = LLVMGetValueName2(LLVMGetCalledValue(intrinsic_call), &name.size);
  return text_equal(name, TEXT("llvm.pseudoprobe"));
}

static void count_instruction(Census *census, LLVMValueRef instruction, unsigned opcode) {
  if (opcode == OPCODE_Call) {
    if (LLVMIsAIntrinsicInst(instruction)) {
      if (is_pseudo_probe(instruction))
        return;
      TALLY(census, IntrinsicCount)++;
    }
    count_call(census, instruction);
  }
  if (opcode == OPCODE_Call || opcode == OPCODE_Invoke || opcode == OPCODE_CallBr)
    count_defined_callee(census, instruction);

  LLVMTypeKind result = LLVMGetTypeKind(LLVMTypeOf(instruction));
  TALLY(census, TotalInstructionCount)++;
  TALLY(census, LoadInstCount) += opcode == OPCODE_Load;
  TALLY(census, StoreInstCount) += opcode == OPCODE_Store;
  TALLY(census, CastInstructionCount) += opcode_is_cast(opcode);
  TALLY(census, FloatingPointInstructionCount) += result == LLVMFloatTypeKind;
  TALLY(census, IntegerInstructionCount) += result == LLVMIntegerTypeKind;
  unsigned operand_count = (unsigned)LLVMGetNumOperands(instruction);
  for (unsigned index = 0; index < operand_count; index++)
    census->properties.values[operand_property(LLVMGetOperand(instruction, index))]++;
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

static bool count_block(Census *census, const FlowGraph *graph, const FlowNode *node,
                        Error *error) {
  bool reachable = node->preorder != NOT_REACHED;
  unsigned opcode = OPCODE_Unreachable;
  for (LLVMValueRef instruction = LLVMGetFirstInstruction(node->block); instruction;
       instruction = LLVMGetNextInstruction(instruction)) {
    if (!opcode_of(instruction, &opcode, error))
      return false;
    census->opcodes.values[opcode]++;
    if (reachable)
      count_instruction(census, instruction, opcode);
  }
  if (reachable) {
    count_terminator(census, opcode, node->successor_count);
    count_edges(census, graph, node);
    count_block_size(census);
  }
  return true;
}

bool census_take(LLVMValueRef function, Census *census, Error *error) {
  *census = (Census){.function = function};
  SCOPED(flow_graph_free) FlowGraph graph = {0};
  LoopCounts loops;
  if (!flow_graph_build(&graph, function, error) || !loops_count(&graph, &loops, error))
    return false;
  for (size_t index = 0; index < graph.nodes.count; index++)
    if (!count_block(census, &graph, &graph.nodes.items[index], error))
      return false;
  TALLY(census, Uses) = uses_in_module(function);
  TALLY(census, MaxLoopDepth) = loops.max_depth;
  TALLY(census, TopLevelLoopCount) = loops.outermost;
  return true;
}

// Extraction leaves the body as it is, and makes every other global a declaration.
bool census_in_isolation(const Census *census, Properties *properties, Error *error) {
  *properties = census->properties;
  properties->values[PROPERTY_DirectCallsToDefinedFunctions] = census->recursive_calls;
  return uses_in_isolation(census->function, &properties->values[PROPERTY_Uses], error);
}
