// The property `Uses`: the operands that name a function, plus 1 if other modules can name it too.
#pragma once

#include "analysis/base/error.h"

#include <llvm-c/Types.h>

int64_t uses_in_module(LLVMValueRef function);

// What is left after `llvm-extract -func`, which makes the function visible and drops all other
// bodies, initializers and aliases: only its references to itself.
MUST_CHECK bool uses_in_isolation(LLVMValueRef function, int64_t *uses, Error *error);
