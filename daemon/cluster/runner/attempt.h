// One try at one shard on a runner: its ticket, and its requests to the coordinator.
#pragma once

#include "daemon/cluster/link.h"
#include "daemon/exec/task.h"

#include <pthread.h>

// Each of a runner's workers has one, which it uses for shard after shard.
typedef struct {
  const Options *options;
  const char *runner;          // Its id.
  const atomic_bool *stopping; // The runner's.
  unsigned number;             // Of the worker.
  // The heartbeat reads these three under the lock, and the worker's thread changes them under it.
  pthread_mutex_t lock;
  natsMsg *ticket;   // NULL between shards.
  LinkName id;       // Empty until the shard is claimed.
  atomic_bool stale; // The coordinator no longer wants it.
  atomic_bool stop;  // It is stale, or the runner is stopping.
  Task task;
} Attempt;

// Takes over the ticket, and in the end acknowledges it or hands it back. It blocks. A failure is
// the runner's own, such as a full disk; what is wrong with the shard goes to the coordinator.
MUST_CHECK bool attempt_run(Attempt *attempt, natsMsg *ticket, Error *error);

// Renews the lease and reports the progress. The answer goes to INBOX.NUMBER.ID. False when idle.
bool attempt_beat(Attempt *attempt, const char *inbox);
// Stops the worker if it is still on the attempt `id`.
void attempt_drop(Attempt *attempt, Text id);
