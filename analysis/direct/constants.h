// Reads blocks of constants, and folds them as LLVM does.
#pragma once

#include "analysis/direct/reader.h"

#include <xxhash.h>

// The codes of the records.
enum {
  CONSTANT_SET_TYPE = 1,
  CONSTANT_NULL = 2,
  CONSTANT_UNDEF = 3,
  CONSTANT_INTEGER = 4,
  CONSTANT_WIDE_INTEGER = 5,
  CONSTANT_REAL = 6,
  CONSTANT_AGGREGATE = 7,
  CONSTANT_STRING = 8,
  CONSTANT_C_STRING = 9,
  CONSTANT_BINARY = 10,
  CONSTANT_CAST = 11,
  CONSTANT_OLD_GEP = 12,
  CONSTANT_SELECT = 13,
  CONSTANT_INSERT_ELEMENT = 15,
  CONSTANT_SHUFFLE = 16,
  CONSTANT_COMPARISON = 17,
  CONSTANT_OLD_INBOUNDS_GEP = 20,
  CONSTANT_BLOCK_ADDRESS = 21,
  CONSTANT_DATA = 22,
  CONSTANT_GEP = 24,
  CONSTANT_POISON = 26,
  CONSTANT_DSO_LOCAL_EQUIVALENT = 27,
  CONSTANT_NO_CFI = 29,
  CONSTANT_ASSEMBLY = 30,
  CONSTANT_RANGED_GEP = 31,
  CONSTANT_FLAGGED_GEP = 32,
  CONSTANT_SIGNED_POINTER = 33,
  CONSTANT_SIGNED_POINTER_2 = 34,
};

// The cursor has entered the block. Its constants are added to the reader's values.
void constants_read(Reader *reader);
// The last part of that: checks, folds and identifies the compounds among the values from `first`.
void constants_settle(Reader *reader, size_t first);

// The operand of a compound constant. It is folded already, if the compound is settled.
static inline const IrValue *compound_operand(const Reader *reader, const Compound *compound,
                                              uint32_t index) {
  return &reader->values.items[reader->compound_operands.items[compound->first_operand + index]];
}

// Adds a word to the identity of a constant.
static inline uint64_t mix(uint64_t identity, uint64_t word) {
  return XXH3_64bits_withSeed(&word, sizeof word, identity);
}
