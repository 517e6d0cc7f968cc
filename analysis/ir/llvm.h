// Small things that every user of LLVM's C API needs.
#pragma once

#include "analysis/base/text.h"

#include <llvm-c/Core.h>

// For SCOPED(message_free) char *message.
static inline void message_free(char **message) {
  LLVMDisposeMessage(*message);
}

static inline void memory_buffer_free(LLVMMemoryBufferRef *buffer) {
  if (*buffer)
    LLVMDisposeMemoryBuffer(*buffer);
}

static inline Text memory_buffer_text(LLVMMemoryBufferRef buffer) {
  return (Text){LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)};
}

static inline Text name_of(LLVMValueRef value) {
  Text name = {0};
  name.data = LLVMGetValueName2(value, &name.size);
  return name;
}

#define EACH_OF(item, first, next)                                                                 \
  for (__typeof__(first)(item) = (first); item; (item) = next(item))
#define EACH_FUNCTION(function, module)                                                            \
  EACH_OF(function, LLVMGetFirstFunction(module), LLVMGetNextFunction)
#define EACH_GLOBAL(global, module) EACH_OF(global, LLVMGetFirstGlobal(module), LLVMGetNextGlobal)
#define EACH_BLOCK(block, function)                                                                \
  EACH_OF(block, LLVMGetFirstBasicBlock(function), LLVMGetNextBasicBlock)
#define EACH_INSTRUCTION(instruction, block)                                                       \
  EACH_OF(instruction, LLVMGetFirstInstruction(block), LLVMGetNextInstruction)

// What a call, invoke or callbr names directly; NULL for any other instruction.
static inline LLVMValueRef direct_callee(LLVMValueRef instruction) {
  LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  bool calls = opcode == LLVMCall || opcode == LLVMInvoke || opcode == LLVMCallBr;
  return calls ? LLVMIsAGlobalValue(LLVMGetCalledValue(instruction)) : NULL;
}

// Whether a call has such an argument. A name alone does not promise a signature.
static inline bool argument_is(LLVMValueRef call, unsigned index, LLVMTypeKind kind) {
  return index < LLVMGetNumArgOperands(call) &&
         LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(call, index))) == kind;
}
