// Counts the operands that name each function, as LLVM's use lists would.
#pragma once

#include "analysis/direct/reader.h"

// From now on references are this global's. It also counts the global's own operands.
void references_start(Reader *reader, Global *user);
// Counts an operand that has `names_function` set.
void references_add(Reader *reader, const IrValue *value);
// Call it when the compound constants from `first` on have had all their uses.
void references_check_unused(Reader *reader, size_t first);
// Adds the references that another reader has found in other functions of the same module.
void references_join(Reader *reader, const Reader *other);
// After the last function. Only then do the symbols have the references that are in constants.
void references_finish(Reader *reader);

static inline void references_add_function(const Reader *reader, Global *function) {
  function->symbol.references++;
  function->symbol.self_references += function == reader->user;
}
