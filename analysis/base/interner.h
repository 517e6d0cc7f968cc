// The project's hash map: it numbers distinct keys 0, 1, 2… in order of first appearance.
// Keep the values in an ARRAY under the same numbers.
#pragma once

#include "analysis/base/arena.h"
#include "analysis/base/array.h"

typedef struct {
  ARRAY(Text) keys; // Copies that never move, each ending in NUL.
  struct InternerSlot *slots;
  size_t slot_count;
  Arena arena;
} Interner;

void interner_free(Interner *interner);
// The key is new if `*number` is what `keys.count` was before the call.
MUST_CHECK bool interner_add(Interner *interner, Text key, size_t *number, Error *error);
bool interner_find(const Interner *interner, Text key, size_t *number);

// The bytes of a variable, as a key.
#define KEY_OF(variable) ((Text){(const char *)&(variable), sizeof(__typeof__(variable))})
