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

// The attributes of a function or a call as a whole, by their names in textual IR.

static inline unsigned attribute_kind(const char *name) {
  return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

static inline bool function_has_attribute(LLVMValueRef function, const char *name) {
  return LLVMGetEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute_kind(name));
}

// On the call itself, or on the function that it names.
static inline bool call_has_attribute(LLVMValueRef call, const char *name) {
  LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(call));
  return LLVMGetCallSiteEnumAttribute(call, LLVMAttributeFunctionIndex, attribute_kind(name)) ||
         (callee && function_has_attribute(callee, name));
}

static inline void function_add_attribute(LLVMValueRef function, const char *name) {
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
  LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                          LLVMCreateEnumAttribute(context, attribute_kind(name), 0));
}

static inline void function_remove_attribute(LLVMValueRef function, const char *name) {
  LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute_kind(name));
}

static inline void call_remove_attribute(LLVMValueRef call, const char *name) {
  LLVMRemoveCallSiteEnumAttribute(call, LLVMAttributeFunctionIndex, attribute_kind(name));
}
