// Feeds the counting rules from a module that LLVM has read and verified.
#pragma once

#include "analysis/base/error.h"
#include "analysis/census/module_census.h"
#include "analysis/census/opcodes.h"

#include <llvm-c/Types.h>

// From the opcodes of LLVM's C API to those that the tables have.

// An opcode that is not in the list is an error, as leaving it out would falsify the counts.
MUST_CHECK bool opcode_of(LLVMValueRef instruction, unsigned *opcode, Error *error);

// The result lasts as long as both the module and the arena.
MUST_CHECK ModuleCensus *llvm_module_census(LLVMModuleRef module, Arena *arena, Error *error);
// The function has a body.
MUST_CHECK bool llvm_function_census(LLVMValueRef function, Census *census, Error *error);
