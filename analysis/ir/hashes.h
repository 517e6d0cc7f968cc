// LLVM's detailed structural hashes.
#pragma once

#include "analysis/ir/definitions.h"

// As hex text.
typedef struct {
  Text module;
  Definitions definitions;
  Text *functions; // One for each definition.
} Hashes;

MUST_CHECK bool hashes_take(LLVMModuleRef module, Arena *arena, Hashes *hashes, Error *error);
