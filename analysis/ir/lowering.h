// How much machine code a module becomes.
#pragma once

#include "analysis/base/error.h"

#include <llvm-c/Types.h>

// The bytes in all the text sections that llc gives. The module is left as it is.
MUST_CHECK bool lowered_size(LLVMModuleRef module, int64_t *size, Error *error);
