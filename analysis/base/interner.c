#include "analysis/base/interner.h"

#include <stdlib.h>
#include <xxhash.h>

typedef struct InternerSlot {
  uint32_t hash;
  uint32_t number_plus_one; // 0 in a free slot.
} InternerSlot;

void interner_free(Interner *interner) {
  array_free(&interner->keys);
  free(interner->slots);
  arena_free(&interner->arena);
  *interner = (Interner){0};
}

static uint32_t hash_of(Text key) {
  return (uint32_t)XXH3_64bits(key.data, key.size);
}

// The key's slot, or the free one where it belongs.
static InternerSlot *probe(const Interner *interner, Text key, uint32_t hash) {
  for (size_t i = hash;; i++) {
    InternerSlot *slot = &interner->slots[i & (interner->slot_count - 1)];
    if (slot->number_plus_one == 0 ||
        (slot->hash == hash && text_equal(interner->keys.items[slot->number_plus_one - 1], key)))
      return slot;
  }
}

static bool grow(Interner *interner, Error *error) {
  size_t count = larger(interner->slot_count * 2, 64);
  InternerSlot *slots = count <= UINT32_MAX ? calloc(count, sizeof *slots) : NULL;
  if (!slots)
    return FAIL_MEMORY(error);
  for (size_t old = 0; old < interner->slot_count; old++) {
    if (interner->slots[old].number_plus_one == 0)
      continue;
    size_t i = interner->slots[old].hash;
    while (slots[i & (count - 1)].number_plus_one)
      i++;
    slots[i & (count - 1)] = interner->slots[old];
  }
  free(interner->slots);
  interner->slots = slots;
  interner->slot_count = count;
  return true;
}

bool interner_add(Interner *interner, Text key, size_t *number, Error *error) {
  if (interner->keys.count * 2 >= interner->slot_count && !grow(interner, error))
    return false;
  uint32_t hash = hash_of(key);
  InternerSlot *slot = probe(interner, key, hash);
  if (slot->number_plus_one == 0) {
    if (!arena_keep(&interner->arena, &key, error) || !ARRAY_PUSH(&interner->keys, key, error))
      return false;
    *slot = (InternerSlot){hash, (uint32_t)interner->keys.count};
  }
  *number = slot->number_plus_one - 1;
  return true;
}

bool interner_find(const Interner *interner, Text key, size_t *number) {
  if (interner->slot_count == 0)
    return false;
  const InternerSlot *slot = probe(interner, key, hash_of(key));
  if (slot->number_plus_one == 0)
    return false;
  *number = slot->number_plus_one - 1;
  return true;
}
