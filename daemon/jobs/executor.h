// A place where work items run: this machine's workers, or the runners. All calls are on the event
// loop.
#pragma once

#include "daemon/jobs/active_job.h"

struct Executor {
  bool (*is_full)(void);
  // Whether the job's next work item may start here, given that it is not full.
  bool (*takes)(const ActiveJob *job);
  // It calls the work item's `ended` later, never from within this call.
  void (*start)(RunningItem *running);
  // How many shards it can map at once.
  uint64_t (*workers)(void);
  // Optional. Why it has no workers.
  const char *(*waiting_for)(void);
  // Optional. Hands back a work item that no worker is at, if it has one.
  RunningItem *(*give_back)(void);
};

const Executor *local_executor(const Options *options);
// The places that it needs in LANE_TASK.
unsigned local_executor_slots(const Options *options);
// Whether a worker that may map any job's shard has nothing to do.
bool local_executor_is_idle(void);
