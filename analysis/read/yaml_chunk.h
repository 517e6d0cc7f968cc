// Tests 16 bytes of text at once. Comparing a Chunk with a byte gives a ChunkMatches.
#pragma once

#include "analysis/base/text.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { CHUNK_SIZE = 16 };

typedef uint8_t Chunk __attribute__((vector_size(CHUNK_SIZE)));
// -1 for each byte that matched, else 0.
typedef int8_t ChunkMatches __attribute__((vector_size(CHUNK_SIZE)));

static inline Chunk chunk_load(const char *bytes) {
  Chunk chunk;
  memcpy(&chunk, bytes, sizeof chunk);
  return chunk;
}

static inline unsigned chunk_bits_portably(ChunkMatches matches) {
  // Each byte keeps a bit of its own, and multiplying adds the bytes of a word into its top one.
  const Chunk weights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
  const uint64_t adder = 0x0101010101010101;
  Chunk weighted = (Chunk)matches & weights;
  uint64_t words[2];
  memcpy(words, &weighted, sizeof words);
  return (unsigned)(words[0] * adder >> 56 | words[1] * adder >> 56 << 8);
}

// A bit for each byte that matched; the lowest is the first byte's. Every x86-64 processor has
// SSE2, and later extensions gain nothing on runs this short, so there is no choice at run time.
static inline unsigned chunk_bits(ChunkMatches matches) {
#ifdef __SSE2__
  return (unsigned)_mm_movemask_epi8((__m128i)matches);
#else
  return chunk_bits_portably(matches);
#endif
}
