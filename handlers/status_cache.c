#include "handlers/status_cache.h"

#include "daemon/store/records.h"

enum { SLOT_COUNT = 256, LONGEST_REPLY = 8 * KIB };

typedef struct {
  JobId id;
  uint64_t epoch;
  size_t size;
  char reply[LONGEST_REPLY];
} Slot;

static Slot slots[SLOT_COUNT];

// Ids are random, so a few of their letters spread them well.
static Slot *slot_of(JobId id) {
  size_t hash = 0;
  for (size_t i = 0; i < 4; i++)
    hash = hash * 37 + (unsigned char)id.text[i];
  return &slots[hash % SLOT_COUNT];
}

Text status_cache_find(JobId id, uint64_t epoch) {
  const Slot *slot = slot_of(id);
  bool is_current = slot->epoch == epoch && strcmp(slot->id.text, id.text) == 0;
  return (Text){slot->reply, is_current ? slot->size : 0};
}

void status_cache_keep(JobId id, uint64_t epoch, Text reply) {
  if (epoch == EPOCH_UNSETTLED || reply.size > LONGEST_REPLY)
    return;
  Slot *slot = slot_of(id);
  slot->id = id;
  slot->epoch = epoch;
  slot->size = reply.size;
  memcpy(slot->reply, reply.data, reply.size);
}
