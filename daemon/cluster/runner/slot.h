// A runner's place for one shard at a time: the queue message that it holds, and the attempt at its
// shard.
#pragma once

#include "daemon/cluster/link.h"
#include "daemon/exec/task.h"

#include <pthread.h>

// There is one for each worker.
typedef struct {
  const Options *options;
  const char *runner;          // Its id.
  const atomic_bool *stopping; // The runner's.
  unsigned number;             // Of the worker.
  // The heartbeat reads the next two under the lock, and the worker's thread changes them under it.
  pthread_mutex_t lock;
  natsMsg *queue_message; // NULL between shards.
  LinkName attempt;       // Empty until the shard is claimed.
  atomic_bool stale;      // The coordinator no longer wants it.
  atomic_bool stop;       // It is stale, or the runner is stopping.
  Task task;
} Slot;

// Takes over the queue message, and in the end acknowledges it or hands it back. It blocks. A
// failure is the runner's own, such as a full disk; what is wrong with the shard goes to the
// coordinator.
MUST_CHECK bool slot_run(Slot *slot, natsMsg *queue_message, Error *error);

// Renews the lease and reports progress. The reply goes to INBOX.NUMBER.ATTEMPT. False when idle.
bool slot_beat(Slot *slot, const char *inbox);
// Stops the worker if it is still on that attempt.
void slot_drop(Slot *slot, Text attempt);
