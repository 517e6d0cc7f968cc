// Feeds the counting rules from a module that LLVM has read and verified.
#pragma once

#include "analysis/census/module_census.h"

#include <llvm-c/Types.h>

// The result lasts as long as both the module and the arena.
MUST_CHECK ModuleCensus *llvm_module_census(LLVMModuleRef module, Arena *arena, Error *error);
// The function has a body.
MUST_CHECK bool llvm_function_census(LLVMValueRef function, Census *census, Error *error);
