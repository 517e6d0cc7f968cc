// LLVM's detailed structural hashes.
#pragma once

#include "analysis/base/digest.h"
#include "analysis/ir/definitions.h"

// As hex text.
typedef struct {
  Text module;
  Definitions definitions;
  Text *functions; // One for each definition.
} Hashes;

MUST_CHECK bool hashes_take(LLVMModuleRef module, Arena *arena, Hashes *hashes, Error *error);

// Fingerprints that are equal only for the same code.
//
// LLVM's structural hash leaves out too much for that. These are made from the printed module,
// which leaves out nothing. What is numbered or named per module (types, attribute groups, metadata
// and local constants) counts by its contents; other globals count by name. A function's own name
// and linkage, the names of its values, and debug info do not count.

// Tables show 128 bits of one.
enum { FINGERPRINT_DIGITS = 32 };

typedef struct {
  Digest module;
  Digest *functions; // One for each definition, in the module's order.
  size_t count;
} Fingerprints;

// It strips the module of debug info and local names.
MUST_CHECK bool fingerprints_take(LLVMModuleRef module, Arena *arena, Fingerprints *fingerprints,
                                  Error *error);
