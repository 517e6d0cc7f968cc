// Abbreviations, the layouts that a bitstream defines for its records.
#pragma once

#include "analysis/read/bitstream.h"

// All but FIELD_LITERAL have the numbers that a definition uses.
typedef enum {
  FIELD_LITERAL,
  FIELD_FIXED,
  FIELD_VARIABLE,
  FIELD_ARRAY,
  FIELD_CHAR6,
  FIELD_BLOB,
} FieldKind;

// It has no padding, so that the bytes of a definition's fields can serve as a key.
typedef struct {
  uint64_t literal;
  uint32_t kind;
  uint32_t width; // In bits, of the value or of one chunk.
} Field;

// A stretch of a record that can be skipped at once: fixed bits, then variable-width numbers.
typedef struct {
  uint64_t more_bits; // The top bit of each chunk that one peek holds.
  uint32_t fixed_bits;
  uint16_t width;
  uint16_t count; // More than one only for RUN_WIDTH.
} Stride;

// A scalar in a form that needs no branch on its kind. Its value is `literal` joined with its bits
// under `mask`. If that has an `unusual` bit, as when a second chunk follows, its Field must read
// it.
typedef struct {
  uint64_t literal;
  uint32_t mask;
  uint32_t unusual;
  uint32_t width;
} Shortcut;

// Nearly all runs of variable-width numbers have chunks of this width.
enum { RUN_WIDTH = 6 };

// An array or blob anywhere else makes an abbreviation unusable. Clang's .pch files define some
// such, so it is only their use that is damage.
typedef enum { TAIL_NONE, TAIL_ARRAY, TAIL_BLOB, TAIL_MISPLACED } TailKind;

struct Abbreviation {
  Field code;
  const Field *scalars; // Between the code and the tail.
  size_t scalar_count;
  TailKind tail;
  Field element; // Of an array.

  // The scalars again, compiled for skipping.
  const Stride *strides;
  size_t stride_count;
  uint32_t last_fixed_bits;

  const Shortcut *shortcuts; // The scalars once more, compiled for reading.
};

// Reads a definition, whose id the cursor has just passed. NULL if the cursor fails.
const Abbreviation *abbreviation_read(Bitstream *cursor);
