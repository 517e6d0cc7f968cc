// A work item is the blocking part of one phase of a job, or of one shard. It runs on the thread
// pool, and nothing that it reads changes meanwhile.
#pragma once

#include "daemon/exec/task.h"
#include "daemon/jobs/messages.h"

typedef enum {
  PHASE_PLAN,
  PHASE_MAP,
  PHASE_FINISH,
  PHASE_ABORT, // Records that the job failed or was cancelled.
} Phase;

typedef struct {
  Phase phase;
  const Options *options;
  JobRecord job; // PHASE_FINISH and PHASE_ABORT leave it ended, here and in the store.
  _Atomic int64_t *started_at; // PHASE_PLAN sets it, if it is 0.
  uint64_t *room_needed;       // PHASE_PLAN keeps it; see store_wait_for_room.
  uint64_t workers;            // For PHASE_PLAN: how many there are to map, here and on runners.
  const JobPlan *plan;         // The job's, which is empty until PHASE_PLAN has ended.
  JobPlan new_plan;            // PHASE_PLAN sets it.
  size_t shard;                // For PHASE_MAP.
  InputCounts counts;          // For PHASE_ABORT: how far the job came.
  Error cause;                 // Why the job is aborted, or is planned again.
  Task task;
  InputCounts kept; // Of a shard that was whole already, from before a restart.
} WorkItem;

void work_item_free(WorkItem *item);
MUST_CHECK bool work_item_run(WorkItem *item, Error *error);
// Runs the task whose progress the job shows; a work item has one. It takes over `message`, which
// may be the NULL of a failure.
MUST_CHECK json_t *work_item_run_task(WorkItem *item, json_t *message, Error *error);
// Whether the shard at `path` is whole already. If so, it sets `kept`; if not, the file is removed.
bool work_item_keeps_shard(WorkItem *item, const char *path);
