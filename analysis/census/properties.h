// LLVM 22's detailed function properties. docs/function-properties.md names their quirks.
#pragma once

#include "analysis/base/common.h"

// X(LLVM's name, how values merge, help), in LLVM's order.
#define FUNCTION_PROPERTIES(X)                                                                     \
  X(BasicBlockCount, SUM, "Blocks reachable from the entry")                                       \
  X(BlocksReachedFromConditionalInstruction, SUM, "Targets of conditional br and switch")          \
  X(Uses, SUM, "Uses of the function, plus 1 if it is visible outside the module")                 \
  X(DirectCallsToDefinedFunctions, SUM, "Calls and invokes of functions with a body")              \
  X(LoadInstCount, SUM, "Loads")                                                                   \
  X(StoreInstCount, SUM, "Stores")                                                                 \
  X(MaxLoopDepth, MAX, "Depth of the deepest natural loop")                                        \
  X(TopLevelLoopCount, SUM, "Outermost natural loops")                                             \
  X(TotalInstructionCount, SUM, "Instructions in reachable blocks")                                \
  X(BasicBlocksWithSingleSuccessor, SUM, "Blocks with one outgoing edge")                          \
  X(BasicBlocksWithTwoSuccessors, SUM, "Blocks with two outgoing edges")                           \
  X(BasicBlocksWithMoreThanTwoSuccessors, SUM, "Blocks with more outgoing edges")                  \
  X(BasicBlocksWithSinglePredecessor, SUM, "Blocks with one incoming edge")                        \
  X(BasicBlocksWithTwoPredecessors, SUM, "Blocks with two incoming edges")                         \
  X(BasicBlocksWithMoreThanTwoPredecessors, SUM, "Blocks with more incoming edges")                \
  X(BigBasicBlocks, SUM, "Blocks that end after the function's 500th instruction")                 \
  X(MediumBasicBlocks, SUM, "Blocks that end at the function's 16th to 500th instruction")         \
  X(SmallBasicBlocks, SUM, "Blocks that end within the function's first 15 instructions")          \
  X(CastInstructionCount, SUM, "Casts")                                                            \
  X(FloatingPointInstructionCount, SUM, "Instructions that give a scalar 32-bit float")            \
  X(IntegerInstructionCount, SUM, "Instructions that give a scalar integer")                       \
  X(ConstantIntOperandCount, SUM, "Operands that are integer constants")                           \
  X(ConstantFPOperandCount, SUM, "Operands that are floating-point constants")                     \
  X(ConstantOperandCount, SUM, "Operands that are other constants, but not globals")               \
  X(InstructionOperandCount, SUM, "Operands that are instructions")                                \
  X(BasicBlockOperandCount, SUM, "Operands that are blocks")                                       \
  X(GlobalValueOperandCount, SUM, "Operands that are globals, callees included")                   \
  X(InlineAsmOperandCount, SUM, "Operands that are inline assembly")                               \
  X(ArgumentOperandCount, SUM, "Operands that are the function's arguments")                       \
  X(UnknownOperandCount, SUM, "Operands that are metadata")                                        \
  X(CriticalEdgeCount, SUM, "Edges from a block with several to a block with several")             \
  X(ControlFlowEdgeCount, SUM, "Edges out of reachable blocks")                                    \
  X(UnconditionalBranchCount, SUM, "br instructions with one target")                              \
  X(ConditionalBranchCount, SUM, "br instructions with two targets")                               \
  X(BranchInstructionCount, SUM, "br instructions")                                                \
  X(BranchSuccessorCount, SUM, "Targets of br instructions")                                       \
  X(SwitchInstructionCount, SUM, "Switches")                                                       \
  X(SwitchSuccessorCount, SUM, "Targets of switches, defaults included")                           \
  X(IntrinsicCount, SUM, "Calls of intrinsics")                                                    \
  X(DirectCallCount, SUM, "Calls of a constant or of inline assembly")                             \
  X(IndirectCallCount, SUM, "Calls through a computed pointer")                                    \
  X(CallReturnsIntegerCount, SUM, "Calls that give a scalar integer")                              \
  X(CallReturnsFloatCount, SUM, "Calls that give any floating-point scalar")                       \
  X(CallReturnsPointerCount, SUM, "Calls that give a pointer")                                     \
  X(CallReturnsVectorIntCount, SUM, "Calls that give a vector of integers")                        \
  X(CallReturnsVectorFloatCount, SUM, "Calls that give a floating-point vector")                   \
  X(CallReturnsVectorPointerCount, SUM, "Calls that give a vector of pointers")                    \
  X(CallWithManyArgumentsCount, SUM, "Calls with more than 4 arguments")                           \
  X(CallWithPointerArgumentCount, SUM, "Calls with a pointer among their arguments")

enum {
#define X(name, merge, help) PROPERTY_##name,
  FUNCTION_PROPERTIES(X)
#undef X
      PROPERTY_COUNT
};

typedef struct {
  uint32_t values[PROPERTY_COUNT];
} Properties;
