// The functions that a module defines, under the names that tables give them.
#pragma once

#include "analysis/base/arena.h"

#include <llvm-c/Types.h>

typedef struct {
  LLVMValueRef function;
  // A function with no name goes by its number in llvm-dis's output: "@0".
  Text name;
} Definition;

typedef struct {
  Definition *items; // In the module's order.
  size_t count;
} Definitions;

// The names last as long as both the module and the arena.
MUST_CHECK bool definitions_list(LLVMModuleRef module, Arena *arena, Definitions *definitions,
                                 Error *error);
