// The state of one job that has not ended: which turn comes next, and what a turn's end means.
#pragma once

#include "daemon/exec/offload.h"
#include "daemon/jobs/scheduler.h"
#include "daemon/jobs/turn.h"

typedef struct ActiveJob ActiveJob;

typedef struct RunningTurn {
  ActiveJob *job;
  Turn turn;
  bool succeeded;
  Error error;
  uint64_t nanoseconds;
  void (*ended)(struct RunningTurn *running); // The executor calls it, on the loop.
  Offload item;
  LIST_ENTRY(RunningTurn) link;
} RunningTurn;

struct ActiveJob {
  JobRecord record; // First, so that a pointer to an id serves as a key to find the job by.
  _Atomic int64_t started_at;
  Phase phase;
  json_t *plan;
  uint64_t planned_at; // By clock_nanoseconds, like `resume_at`.
  size_t shards_started;
  InputCounts counts;   // Of the turns that have ended.
  uint64_t kept_inputs; // Those of them that were done before a restart, and so took no time.

  LIST_HEAD(, RunningTurn) turns;
  size_t turn_count;
  uint64_t service; // Nanoseconds of workers' time so far.

  atomic_bool stop; // Its turns are being stopped, because of `trouble`.
  Error trouble;
  uint64_t resume_at; // It is held up until then.
  unsigned restarts;

  LIST_HEAD(, JobWatch) watches;
  TAILQ_ENTRY(ActiveJob) link;
  Offload cleanup;
};

bool job_has_turn_ready(const ActiveJob *job, uint64_t now);
// Whether it has had, and looks like needing, only a moment of a worker's time.
bool job_is_small(const ActiveJob *job);
MUST_CHECK RunningTurn *job_begin_turn(ActiveJob *job, const Options *options);
// Frees the turn. Afterwards the job's record may have ended.
void job_end_turn(RunningTurn *running);
// Stops the job's turns; it then ends as cancelled or failed, or starts again if the cause may
// pass.
void job_interrupt(ActiveJob *job, const Error *cause);
void job_describe(const ActiveJob *job, JobStatus *status);
