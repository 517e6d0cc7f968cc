// Counts the operands that name each function, as LLVM's use lists would.
#pragma once

#include "analysis/direct/reader.h"

// From now on references are this global's. It also counts the global's own operands.
void references_start(Reader *reader, Global *user);
// Counts an operand that has `names_function` set.
void references_add(Reader *reader, const IrValue *value);
// Call it when the compound constants from `first` on have had all their uses.
void references_check_unused(Reader *reader, size_t first);

static inline void references_add_function(const Reader *reader, Global *function) {
  function->symbol.references++;
  function->symbol.self_references += function == reader->user;
}
