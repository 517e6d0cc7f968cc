// What both readers of bitcode do first: find the module's bytes, and tell who wrote them.
#pragma once

#include "analysis/base/arena.h"
#include "analysis/read/input.h"

// Makes a stream of exactly one module, which is all that LLVM's C API reads, of any unit.
// The bytes lie in the input's stream where they can, and else in the arena.
MUST_CHECK bool module_bytes(const Input *input, Arena *arena, Text *bytes, Error *error);

// The major version of LLVM in a module's identification string, or 0. Vendors that number their
// releases in their own way, as Apple does, have 0.
uint64_t producer_llvm_version(Text producer);
