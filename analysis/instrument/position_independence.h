// Makes a module that was compiled for an executable fit for a shared library too, as -fPIC would.
#pragma once

#include "analysis/base/arena.h"

#include <llvm-c/Types.h>

// Gives the module itself, or a copy in the arena that takes its place.
MUST_CHECK LLVMModuleRef position_independent(LLVMModuleRef module, Arena *arena, Error *error);
