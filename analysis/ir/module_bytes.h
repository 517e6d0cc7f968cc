// LLVM's C API reads a stream of exactly one module. This makes one of any unit of bitcode.
#pragma once

#include "analysis/base/arena.h"
#include "analysis/read/input.h"

// The bytes lie in the input's stream where they can, and else in the arena.
MUST_CHECK bool module_bytes(const Input *input, Arena *arena, Text *bytes, Error *error);
