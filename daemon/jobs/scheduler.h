// The jobs that have not ended, and which of them runs next. All of it runs on the event loop.
#pragma once

#include "analysis/base/protocol.h"
#include "daemon/options.h"
#include "daemon/store/record.h"

#include <sys/queue.h>
#include <uv.h>

typedef struct Executor Executor;

// Takes up the stored jobs that had not ended. `remote` is optional, and takes a share of the
// shards.
MUST_CHECK bool scheduler_start(uv_loop_t *loop, const Options *options, const Executor *remote,
                                Error *error);
// Kills the running work. The jobs stay in the store, and go on at the next start.
void scheduler_stop(void);

MUST_CHECK bool scheduler_check_room(Error *error);
// Runs a job that is already stored.
MUST_CHECK bool scheduler_add(const JobRecord *record, Error *error);
// These do nothing for a job that has ended.
void scheduler_cancel(JobId id);
void scheduler_set_pinned(JobId id, bool pinned);

typedef struct {
  uint64_t total;
  uint64_t skipped;
  InputCounts done;
  double eta_seconds;      // Negative while it is not known.
  const char *waiting_for; // Why the job is held up, or NULL. Valid until the caller returns.
} Progress;

// A job as it is now. If it has not ended, `progress` is set.
typedef struct {
  JobRecord record;
  Progress progress;
  bool from_store; // The scheduler does not have the job.
} JobStatus;

void job_status_free(JobStatus *status);
MUST_CHECK bool scheduler_status(JobId id, JobStatus *status, Error *error);

typedef struct JobWatch {
  void (*ended)(struct JobWatch *watch);
  bool linked;
  LIST_ENTRY(JobWatch) link;
} JobWatch;

// Calls `ended` once, when the job ends or the scheduler stops. False if the job is not running.
bool scheduler_watch(JobId id, JobWatch *watch);
void scheduler_unwatch(JobWatch *watch);
