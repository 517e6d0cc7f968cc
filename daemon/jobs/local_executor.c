// Runs work items on the thread pool, each driving one of this machine's workers.
#include "analysis/base/clock.h"
#include "daemon/jobs/executor.h"
#include "daemon/metrics.h"

static struct {
  const Options *options;
  size_t busy_workers;
} local;

static void write_busy(const Metric *metric, Buffer *out) {
  metric_write_sample(metric, "", (int64_t)local.busy_workers, out);
}

METRIC(busy, METRIC_GAUGE, "irstatd_workers_busy", "Workers that are at a job",
       .write = write_busy);

// One more than the workers. A work item cannot be cut short, and may take minutes, so the last
// place is kept for small jobs that would otherwise wait for one. Even with no workers to map, jobs
// must be planned and finished.
unsigned local_executor_slots(const Options *options) {
  return (unsigned)larger(options->workers, 1) + 1;
}

bool local_executor_is_idle(void) {
  return local.busy_workers < local.options->workers;
}

static bool is_full(void) {
  return local.busy_workers >= local_executor_slots(local.options);
}

static bool takes(const ActiveJob *job) {
  if (job->phase == PHASE_MAP && local.options->workers == 0)
    return false;
  bool last_place = local.busy_workers + 1 == local_executor_slots(local.options);
  return !last_place || (job->item_count == 0 && job_is_small(job));
}

static void run_item(void *context) {
  RunningItem *running = context;
  uint64_t start = clock_nanoseconds();
  running->succeeded = work_item_run(&running->item, &running->error);
  running->nanoseconds = clock_nanoseconds() - start;
}

static void on_item_done(void *context) {
  RunningItem *running = context;
  local.busy_workers -= running->item.phase != PHASE_ABORT;
  running->ended(running);
}

static void start(RunningItem *running) {
  bool needs_worker = running->item.phase != PHASE_ABORT;
  local.busy_workers += needs_worker;
  offload(&running->pool_entry, needs_worker ? LANE_TASK : LANE_DISK, run_item, on_item_done,
          running);
}

static uint64_t workers(void) {
  return local.options->workers;
}

const Executor *local_executor(const Options *options) {
  static const Executor executor = {
      .is_full = is_full, .takes = takes, .start = start, .workers = workers};
  local.options = options;
  return &executor;
}
