// Reads blocks of constants, and folds them as LLVM does.
#pragma once

#include "analysis/direct/reader.h"

// The cursor has entered the block. Its constants are added to the reader's values.
void constants_read(Reader *reader);

// The operand of a compound constant. It is folded already, if the compound is settled.
static inline const IrValue *compound_operand(const Reader *reader, const Compound *compound,
                                              uint32_t index) {
  return &reader->values.items[reader->compound_operands.items[compound->first_operand + index]];
}
