#include "daemon/jobs/active_job.h"

#include "analysis/base/clock.h"
#include "daemon/log.h"

#include <stdlib.h>

#define SMALL_JOB_NANOSECONDS 250000000U
#define RETRY_NANOSECONDS 1000000000U

enum { MOST_RESTARTS = 3 };

bool job_has_item_ready(const ActiveJob *job, uint64_t now) {
  if (job->stop || now < job->resume_at)
    return false;
  return job->phase == PHASE_MAP ? job->shards_started < job->plan.shard_count
                                 : job->item_count == 0;
}

bool job_is_small(const ActiveJob *job) {
  return job->service < SMALL_JOB_NANOSECONDS && job->plan.cost < SMALL_JOB_NANOSECONDS;
}

static JobRecord current_record(const ActiveJob *job) {
  JobRecord record = record_copy(&job->record);
  record.started_at = job->started_at;
  record.state = record.started_at ? JOB_RUNNING : JOB_QUEUED;
  return record;
}

RunningItem *job_begin_item(ActiveJob *job, const Options *options) {
  RunningItem *running = calloc(1, sizeof *running);
  if (!running)
    return NULL;
  running->job = job;
  running->item =
      (WorkItem){.phase = job->phase,
                 .options = options,
                 .job = current_record(job),
                 .started_at = &job->started_at,
                 .room_needed = &job->room_needed,
                 .plan = &job->plan,
                 .shard = job->phase == PHASE_MAP ? job->plan.order[job->shards_started++] : 0,
                 .counts = job->counts,
                 .cause = job->trouble,
                 .task.stop = &job->stop};
  job->item_count++;
  LIST_INSERT_HEAD(&job->items, running, link);
  return running;
}

// A full disk may clear, however long that takes. A damaged shard or a lack of descriptors or
// processes deserves a few more tries. The shards that are whole are kept in each case.
static bool should_start_again(ActiveJob *job) {
  ErrorCode code = job->trouble.code;
  return code == ERROR_DISK_FULL ||
         ((code == ERROR_STORE_DAMAGED || code == ERROR_IO) && job->restarts++ < MOST_RESTARTS);
}

static void settle_trouble(ActiveJob *job) {
  job->stop = false;
  if (!should_start_again(job)) {
    job->phase = PHASE_ABORT;
    return;
  }
  log_warning("job %s will start again: %s", job->record.id.text, job->trouble.message);
  job_plan_free(&job->plan);
  job->phase = PHASE_PLAN;
  job->shards_started = 0;
  job->counts = (InputCounts){0};
  job->kept_inputs = 0;
  job->resume_at = clock_nanoseconds() + RETRY_NANOSECONDS;
}

void job_interrupt(ActiveJob *job, const Error *cause) {
  if (job->phase == PHASE_ABORT)
    return;
  if (!job->stop || cause->code == ERROR_CANCELLED)
    job->trouble = *cause;
  job->stop = true;
  job->resume_at = 0;
  if (job->item_count == 0)
    settle_trouble(job);
}

static void advance(ActiveJob *job, WorkItem *item) {
  if (job_state_has_ended(item->job.state)) {
    record_free(&job->record);
    job->record = record_copy(&item->job);
    return;
  }
  if (item->phase == PHASE_PLAN) {
    job->plan = item->new_plan;
    item->new_plan = (JobPlan){0};
    job->planned_at = clock_nanoseconds();
    job->phase = PHASE_MAP;
  }
  if (job->item_count == 0 && job->shards_started == job->plan.shard_count)
    job->phase = PHASE_FINISH;
}

void job_end_item(RunningItem *running) {
  ActiveJob *job = running->job;
  LIST_REMOVE(running, link);
  job->item_count--;
  job->service += running->nanoseconds;
  input_counts_add(&job->counts, task_counts(&running->item.task));
  input_counts_add(&job->counts, running->item.kept);
  job->kept_inputs += running->item.kept.succeeded + running->item.kept.failed;
  if (running->succeeded)
    advance(job, &running->item);
  if (job->phase == PHASE_ABORT && !running->succeeded) {
    log_error("cannot record the end of job %s: %s", job->record.id.text, running->error.message);
    job->resume_at = clock_nanoseconds() + RETRY_NANOSECONDS;
  } else if (job->stop && !job_state_has_ended(job->record.state)) {
    job_interrupt(job, &job->trouble);
  } else if (!running->succeeded) {
    job_interrupt(job, &running->error);
  }
  work_item_free(&running->item);
  free(running);
}

void job_describe(const ActiveJob *job, JobStatus *status) {
  uint64_t inputs = job->plan.inputs;
  uint64_t skipped = job->plan.skipped;
  Progress progress = {inputs + skipped, skipped, job->counts, .eta_seconds = -1};
  const RunningItem *running = NULL;
  LIST_FOREACH(running, &job->items, link) {
    input_counts_add(&progress.done, task_counts(&running->item.task));
  }
  uint64_t done = smaller(progress.done.succeeded + progress.done.failed, inputs);
  if (done > job->kept_inputs)
    progress.eta_seconds = (double)(clock_nanoseconds() - job->planned_at) / 1e9 *
                           (double)(inputs - done) / (double)(done - job->kept_inputs);
  if (clock_nanoseconds() < job->resume_at)
    progress.waiting_for = job->trouble.message;
  *status = (JobStatus){.record = current_record(job), .progress = progress};
}
