#include "handlers/status_cache.h"

#include "daemon/store/records.h"

#include <xxhash.h>

enum { SLOT_COUNT = 256, LONGEST_REPLY = 8 * KIB };

typedef struct {
  JobId id;
  uint64_t epoch;
  size_t size;
  char reply[LONGEST_REPLY];
} Slot;

static Slot slots[SLOT_COUNT];

static Slot *slot_of(JobId id) {
  return &slots[XXH3_64bits(id.text, strlen(id.text)) % SLOT_COUNT];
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
