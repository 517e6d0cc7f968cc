// Reads fixed and variable-width numbers from bytes, lowest bit first.
//
// Bits past the end read as zeros, which end any variable-width number. So a reader need not check
// each step: it compares `position` with its limit once, after a whole entry.
#pragma once

#include "analysis/base/text.h"

#include <endian.h>

// One call that is not inlined would force its caller to keep the position in memory.
#define ALWAYS_INLINE inline __attribute__((always_inline))

typedef struct {
  const char *data;
  size_t size;
  uint64_t position;
} Bits;

// How many of the bits that bits_peek gives are sure to come from the stream.
enum { BITS_PEEKED = 57 };

// This is out of line so that the loops around bits_peek stay small.
__attribute__((cold, noinline, pure, unused)) static uint64_t
bits_last_word(const char *data, size_t size, uint64_t offset) {
  uint64_t word = 0;
  for (size_t end = size; end > offset; end--)
    word = word << 8 | (unsigned char)data[end - 1];
  return word;
}

static ALWAYS_INLINE uint64_t bits_peek(const Bits *bits) {
  uint64_t offset = bits->position / 8;
  uint64_t word = 0;
  if (__builtin_expect(offset + sizeof word <= bits->size, 1)) {
    memcpy(&word, bits->data + offset, sizeof word);
    word = le64toh(word);
  } else {
    word = bits_last_word(bits->data, bits->size, offset);
  }
  return word >> (bits->position % 8);
}

// `width` is at most 32.
static ALWAYS_INLINE uint32_t bits_fixed(Bits *bits, unsigned width) {
  uint64_t value = bits_peek(bits) & (((uint64_t)1 << width) - 1);
  bits->position += width;
  return (uint32_t)value;
}

// Chunks of 2 to 32 bits, each with a top bit that says whether another follows. A number that
// runs on past 64 bits moves `position` beyond any limit.
static ALWAYS_INLINE uint64_t bits_variable(Bits *bits, unsigned width) {
  uint32_t more = (uint32_t)1 << (width - 1);
  uint32_t chunk = bits_fixed(bits, width);
  uint64_t value = chunk & (more - 1);
  for (unsigned shift = width - 1; chunk & more; shift += width - 1) {
    if (shift >= 64) {
      bits->position = (uint64_t)bits->size * 8 + 1;
      return 0;
    }
    chunk = bits_fixed(bits, width);
    value |= (uint64_t)(chunk & (more - 1)) << shift;
  }
  return value;
}

static inline void bits_align_to_word(Bits *bits) {
  bits->position = (bits->position + 31) & ~(uint64_t)31;
}
