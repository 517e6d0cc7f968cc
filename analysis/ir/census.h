// Everything that one walk over a function's instructions tells.
#pragma once

#include "analysis/base/arena.h"
#include "analysis/ir/opcodes.h"
#include "analysis/ir/properties.h"

#include <llvm-c/Types.h>

typedef struct {
  LLVMValueRef function;
  Properties properties;
  // The part of DirectCallsToDefinedFunctions that calls the function itself.
  int64_t recursive_calls;
  // Unlike the properties, these take in unreachable blocks and pseudo-probes.
  OpcodeCounts opcodes;
} Census;

// The function has a body, and is verified.
MUST_CHECK bool census_take(LLVMValueRef function, Census *census, Error *error);

// The properties that the function would have after `llvm-extract -func`, with no copy made.
MUST_CHECK bool census_in_isolation(const Census *census, Properties *properties, Error *error);
