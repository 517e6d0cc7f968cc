// Reads a module from bitcode or textual IR.
#pragma once

#include "analysis/base/arena.h"
#include "analysis/read/input.h"

#include <llvm-c/Types.h>

// What both readers of bitcode do first: find the module's bytes, and tell who wrote them.

// Makes a stream of exactly one module, which is all that LLVM's C API reads, of any unit.
// The bytes lie in the input's stream where they can, and else in the arena.
MUST_CHECK bool module_bytes(const Input *input, Arena *arena, Text *bytes, Error *error);

// The major version of LLVM in a module's identification string, or 0. Vendors that number their
// releases in their own way, as Apple does, have 0.
uint64_t producer_llvm_version(Text producer);

// The module has passed LLVM's verifier, and lives in a context of its own as long as the arena.
// Some damage crashes LLVM's reader or is fatal to it, so call this only in a worker.
MUST_CHECK LLVMModuleRef module_load(const Input *input, Arena *arena, Error *error);
// Fails with "WHAT: MESSAGE" if LLVM has reported an error in the module's context.
MUST_CHECK bool module_check_diagnostics(LLVMModuleRef module, ErrorCode code, const char *what,
                                         Error *error);
MUST_CHECK bool module_print(LLVMModuleRef module, Arena *arena, Text *text, Error *error);

// LLVM's version, for those that use nothing else of it.

// Of the library that is loaded, which a system update may have replaced since the build.
const char *linked_llvm_version(void);
