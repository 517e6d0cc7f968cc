// From the opcodes of LLVM's C API to those that the tables have.
#pragma once

#include "analysis/base/error.h"
#include "analysis/census/opcodes.h"

#include <llvm-c/Types.h>

// An opcode that is not in the list is an error, as leaving it out would falsify the counts.
MUST_CHECK bool opcode_of(LLVMValueRef instruction, unsigned *opcode, Error *error);
