// The attributes of a function or a call as a whole, by their names in textual IR.
#pragma once

#include "analysis/ir/llvm.h"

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
