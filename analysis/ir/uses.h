// Counts the operands that name a function, by LLVM's use lists.
#pragma once

#include "analysis/census/body.h"

#include <llvm-c/Types.h>

// Sets the symbol's `references` and `self_references`.
MUST_CHECK bool uses_count(LLVMValueRef function, Symbol *symbol, Error *error);
