// Reads a module from bitcode or textual IR.
#pragma once

#include "analysis/base/arena.h"
#include "analysis/read/input.h"

#include <llvm-c/Types.h>

// The module has passed LLVM's verifier, and lives in a context of its own as long as the arena.
// Some damage crashes LLVM's reader or is fatal to it, so call this only in a worker.
MUST_CHECK LLVMModuleRef module_load(const Input *input, Arena *arena, Error *error);
