#include "daemon/jobs/scheduler.h"

#include "analysis/base/clock.h"
#include "daemon/jobs/executor.h"
#include "daemon/jobs/job_report.h"
#include "daemon/log.h"
#include "daemon/metrics.h"
#include "daemon/store/files.h"
#include "daemon/store/records.h"

#include <search.h>
#include <stdlib.h>

// How often held-up jobs are looked at.
enum { TICK_MS = 250 };

static struct {
  const Options *options;
  const Executor *local;
  const Executor *remote;       // NULL without --nats.
  TAILQ_HEAD(, ActiveJob) jobs; // Oldest first.
  void *by_id;                  // The same jobs, for tsearch.
  size_t job_count;
  bool running;
  uv_timer_t tick;
} scheduler = {.jobs = TAILQ_HEAD_INITIALIZER(scheduler.jobs)};

static void write_queue(const Metric *metric, Buffer *out) {
  metric_write_sample(metric, "", (int64_t)scheduler.job_count, out);
}

METRIC(queue, METRIC_GAUGE, "irstatd_queue_jobs", "Jobs that are waiting or running",
       .write = write_queue);

static int compare_ids(const void *a, const void *b) {
  return memcmp(a, b, sizeof(JobId));
}

static ActiveJob *find_job(JobId id) {
  ActiveJob **found = tfind(&id, &scheduler.by_id, compare_ids);
  return found ? *found : NULL;
}

static void free_job(void *context) {
  ActiveJob *job = context;
  record_free(&job->record);
  job_plan_free(&job->plan);
  free(job);
}

static void remove_work(void *context) {
  store_remove(((ActiveJob *)context)->record.id, FOLDER_WORK);
}

static void retire(ActiveJob *job) {
  TAILQ_REMOVE(&scheduler.jobs, job, link);
  tdelete(job, &scheduler.by_id, compare_ids);
  scheduler.job_count--;
  for (JobWatch *watch = NULL; (watch = LIST_FIRST(&job->watches));) {
    scheduler_unwatch(watch);
    watch->ended(watch);
  }
  const JobRecord *record = &job->record;
  if (!job_state_has_ended(record->state)) {
    free_job(job);
    return;
  }
  job_report(record);
  offload(&job->cleanup, LANE_QUERY, remove_work, free_job, job);
}

// Grows by one each time that a job's use of the workers has quadrupled.
static unsigned service_class(const ActiveJob *job) {
  unsigned class = 0;
  for (uint64_t quarter_seconds = job->service / 250000000; quarter_seconds; quarter_seconds /= 4)
    class++;
  return class;
}

// Jobs share the workers evenly. Where they cannot all have one, those that have used less go
// first, and among the like the oldest: a queue of equal jobs then ends one by one, not all last.
static bool goes_before(const ActiveJob *job, const ActiveJob *older) {
  if (job->item_count != older->item_count)
    return job->item_count < older->item_count;
  return service_class(job) < service_class(older);
}

static ActiveJob *choose_job(const Executor *executor) {
  if (executor->is_full())
    return NULL;
  uint64_t now = clock_nanoseconds();
  ActiveJob *best = NULL;
  ActiveJob *job = NULL;
  TAILQ_FOREACH(job, &scheduler.jobs, link) {
    if (!job_has_item_ready(job, now) || !executor->takes(job))
      continue;
    if (!best || goes_before(job, best))
      best = job;
    if (best->item_count == 0 && service_class(best) == 0)
      break;
  }
  return best;
}

static void on_item_ended(RunningItem *running);

// Without the memory for it, the next tick tries again.
static bool start_item(ActiveJob *job, const Executor *executor) {
  RunningItem *running = job_begin_item(job, scheduler.options);
  if (!running)
    return false;
  running->ended = on_item_ended;
  running->item.workers =
      scheduler.local->workers() + (scheduler.remote ? scheduler.remote->workers() : 0);
  executor->start(running);
  return true;
}

static void start_ready_items(const Executor *executor) {
  for (ActiveJob *job = NULL; (job = choose_job(executor)) && start_item(job, executor);) {
  }
}

// `changed` is optional. If it is ready to be aborted, that waits for no worker.
static void dispatch(ActiveJob *changed) {
  if (!scheduler.running)
    return;
  if (changed && changed->phase == PHASE_ABORT && job_has_item_ready(changed, clock_nanoseconds()))
    start_item(changed, scheduler.local);
  start_ready_items(scheduler.local);
  if (!scheduler.remote)
    return;
  for (RunningItem *running = NULL;
       local_executor_is_idle() && (running = scheduler.remote->give_back());)
    scheduler.local->start(running);
  start_ready_items(scheduler.remote);
}

static void on_item_ended(RunningItem *running) {
  ActiveJob *job = running->job;
  job_end_item(running);
  bool over = job_state_has_ended(job->record.state) || (!scheduler.running && !job->item_count);
  if (over)
    retire(job);
  dispatch(over ? NULL : job);
}

static void on_tick(UNUSED uv_timer_t *timer) {
  dispatch(NULL);
}

bool scheduler_check_room(Error *error) {
  return scheduler.job_count < scheduler.options->max_queued ||
         FAIL(error, ERROR_QUEUE_FULL, "%zu jobs are waiting or running, the limit (--max-queued)",
              scheduler.job_count);
}

bool scheduler_add(const JobRecord *record, Error *error) {
  if (!scheduler.running)
    return true;
  ActiveJob *job = calloc(1, sizeof *job);
  if (!job)
    return FAIL_MEMORY(error);
  job->record = record_copy(record);
  job->started_at = record->started_at;
  if (!tsearch(job, &scheduler.by_id, compare_ids)) {
    free_job(job);
    return FAIL_MEMORY(error);
  }
  TAILQ_INSERT_TAIL(&scheduler.jobs, job, link);
  scheduler.job_count++;
  dispatch(NULL);
  return true;
}

bool scheduler_start(uv_loop_t *loop, const Options *options, const Executor *remote,
                     Error *error) {
  scheduler.options = options;
  scheduler.local = local_executor(options);
  scheduler.remote = remote;
  if (uv_timer_init(loop, &scheduler.tick) != 0)
    return FAIL(error, ERROR_INTERNAL, "cannot make the scheduler's timer");
  scheduler.running = true;
  SCOPED(records_free) JobRecords unfinished = {0};
  JobFilter filter = {.states = STATE_BIT(JOB_QUEUED) | STATE_BIT(JOB_RUNNING), .limit = -1};
  if (!records_find(&filter, &unfinished, error))
    return false;
  if (unfinished.count)
    log_info("taking up %zu unfinished jobs", unfinished.count);
  for (size_t i = unfinished.count; i > 0; i--)
    if (!scheduler_add(&unfinished.items[i - 1], error))
      return false;
  return uv_timer_start(&scheduler.tick, on_tick, TICK_MS, TICK_MS) == 0 ||
         FAIL(error, ERROR_INTERNAL, "cannot start the scheduler's timer");
}

void scheduler_stop(void) {
  if (!scheduler.running)
    return;
  scheduler.running = false;
  uv_close((uv_handle_t *)&scheduler.tick, NULL);
  for (ActiveJob *job = TAILQ_FIRST(&scheduler.jobs), *next = NULL; job; job = next) {
    next = TAILQ_NEXT(job, link);
    job->stop = true;
    if (job->item_count == 0)
      retire(job);
  }
}

void scheduler_cancel(JobId id) {
  ActiveJob *job = find_job(id);
  if (!job)
    return;
  job_interrupt(job, &(Error){ERROR_CANCELLED, "the job was cancelled"});
  dispatch(job);
}

void scheduler_set_pinned(JobId id, bool pinned) {
  ActiveJob *job = find_job(id);
  if (job)
    job->record.pinned = pinned;
}

void job_status_free(JobStatus *status) {
  record_free(&status->record);
}

static bool has_no_one_to_map(const ActiveJob *job) {
  return job->phase == PHASE_MAP && !scheduler.local->workers() && !scheduler.remote->workers();
}

bool scheduler_status(JobId id, JobStatus *status, Error *error) {
  const ActiveJob *job = find_job(id);
  if (job) {
    job_describe(job, status);
    if (has_no_one_to_map(job))
      status->progress.waiting_for = scheduler.remote->waiting_for();
    return true;
  }
  status->progress = (Progress){.eta_seconds = -1};
  status->from_store = true;
  return records_get(id, &status->record, error);
}

bool scheduler_watch(JobId id, JobWatch *watch) {
  ActiveJob *job = find_job(id);
  if (job)
    LIST_INSERT_HEAD(&job->watches, watch, link);
  watch->linked = job != NULL;
  return watch->linked;
}

void scheduler_unwatch(JobWatch *watch) {
  if (watch->linked)
    LIST_REMOVE(watch, link);
  watch->linked = false;
}
