// The state of one job that has not ended: which work item comes next, and what a work item's end
// means.
#pragma once

#include "daemon/exec/offload.h"
#include "daemon/jobs/scheduler.h"
#include "daemon/jobs/work_item.h"

typedef struct ActiveJob ActiveJob;

typedef struct RunningItem {
  ActiveJob *job;
  WorkItem item;
  bool succeeded;
  Error error;
  uint64_t nanoseconds;
  void (*ended)(struct RunningItem *running); // The executor calls it, on the loop.
  Offload pool_entry;
  LIST_ENTRY(RunningItem) link;
} RunningItem;

struct ActiveJob {
  JobRecord record; // First, so that a pointer to an id serves as a key to find the job by.
  _Atomic int64_t started_at;
  Phase phase;
  JobPlan plan;        // It changes only while no work item is running.
  uint64_t planned_at; // By clock_nanoseconds, like `resume_at`.
  size_t shards_started;
  InputCounts counts;   // Of the work items that have ended.
  uint64_t kept_inputs; // Those of them that were done before a restart, and so took no time.

  LIST_HEAD(, RunningItem) items;
  size_t item_count;
  uint64_t service; // Nanoseconds of workers' time so far.

  atomic_bool stop; // Its work items are being stopped, because of `trouble`.
  Error trouble;
  uint64_t resume_at; // It is held up until then.
  unsigned restarts;
  uint64_t room_needed; // On disk, as far as a full disk has shown it.

  LIST_HEAD(, JobWatch) watches;
  TAILQ_ENTRY(ActiveJob) link;
  Offload cleanup;
};

bool job_has_item_ready(const ActiveJob *job, uint64_t now);
// Whether it has had, and looks like needing, only a moment of a worker's time.
bool job_is_small(const ActiveJob *job);
MUST_CHECK RunningItem *job_begin_item(ActiveJob *job, const Options *options);
// Frees the work item. Afterwards the job's record may have ended.
void job_end_item(RunningItem *running);
// Stops the job's work items; it then ends as cancelled or failed, or starts again if the cause may
// pass.
void job_interrupt(ActiveJob *job, const Error *cause);
void job_describe(const ActiveJob *job, JobStatus *status);
