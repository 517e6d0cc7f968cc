// Everything that one walk over a function's instructions tells.
#pragma once

#include "analysis/census/body.h"
#include "analysis/census/properties.h"

typedef struct {
  Properties properties;
  // The parts of DirectCallsToDefinedFunctions and of Uses that are the function's own doing.
  uint32_t recursive_calls;
  uint32_t self_references;
  // Unlike the properties, these take in unreachable blocks and pseudo-probes.
  OpcodeCounts opcodes;
} Census;

// Counts all but the uses, which are known only when the whole module has been read.
MUST_CHECK bool census_take(const Body *body, Census *census, Error *error);
void census_count_uses(Census *census, const Symbol *function);

// The properties that the function would have after `llvm-extract -func`, with no copy made.
Properties census_in_isolation(const Census *census);
