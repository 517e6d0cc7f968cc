// Reads a module from bitcode or textual IR.
#pragma once

#include "analysis/base/arena.h"
#include "analysis/read/input.h"

#include <llvm-c/Types.h>

// The module has passed LLVM's verifier, and lives in a context of its own as long as the arena.
// Some damage crashes LLVM's reader or is fatal to it, so call this only in a worker.
MUST_CHECK LLVMModuleRef module_load(const Input *input, Arena *arena, Error *error);
// Fails with "WHAT: MESSAGE" if LLVM has reported an error in the module's context.
MUST_CHECK bool module_check_diagnostics(LLVMModuleRef module, ErrorCode code, const char *what,
                                         Error *error);
MUST_CHECK bool module_print(LLVMModuleRef module, Arena *arena, Text *text, Error *error);
