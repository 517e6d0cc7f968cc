// The function bodies of a module, named and measured without loading it.
#pragma once

#include "analysis/base/arena.h"
#include "analysis/read/input.h"

typedef struct {
  Text name; // "@N" if it has none, as llvm-dis numbers it.
  uint64_t bits;
} FunctionBody;

// In the module's order.
MUST_CHECK bool bitstream_functions(const Input *input, Arena *arena, const FunctionBody **bodies,
                                    size_t *count, Error *error);
