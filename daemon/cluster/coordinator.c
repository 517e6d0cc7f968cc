#include "daemon/cluster/coordinator.h"

#include "analysis/base/file.h"
#include "daemon/cluster/link.h"
#include "daemon/cluster/remote_shard.h"
#include "daemon/cluster/roster.h"
#include "daemon/cluster/runner_requests.h"
#include "daemon/cluster/work_queue.h"
#include "daemon/jobs/messages.h"
#include "daemon/log.h"
#include "daemon/metrics.h"
#include "daemon/store/cache.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { TICK_MS = 100, FEWEST_SPARE_SHARDS = 2 };

static const Error cancelled = {ERROR_CANCELLED, "the job was cancelled"};

static struct {
  const Options *options;
  uv_timer_t tick;
  uv_async_t settled;
  bool running;
  size_t shards;        // From the start of packing to the end of the work item.
  RosterTotals runners; // As of the last tick.
} coordinator;

METRIC(out, METRIC_GAUGE, "irstatd_shards_out", "Shards that are with runners or waiting for one");
METRIC(returned, METRIC_COUNTER, "irstatd_runner_shards_total", "Shards that runners have ended",
       "outcome", {"done", "given_up", "failed"});

static uint64_t workers(void) {
  return roster_obstacle() ? 0 : coordinator.runners.workers;
}

// A few more than the workers, so that each finds its next shard packed. Any more would only take
// the choice of the next job from the scheduler. With no workers anywhere, the spare ones let a job
// get through the shards that it has already.
static uint64_t window(void) {
  return workers() + workers() / 4 + FEWEST_SPARE_SHARDS;
}

// As on one machine, one more place is kept for small jobs.
static bool is_full(void) {
  return coordinator.shards > window() || (workers() == 0 && coordinator.options->workers > 0);
}

static bool takes(const ActiveJob *job) {
  return job->phase == PHASE_MAP &&
         (coordinator.shards < window() || (job->item_count == 0 && job_is_small(job)));
}

static const char *waiting_for(void) {
  const char *obstacle = roster_obstacle();
  if (obstacle)
    return obstacle;
  return coordinator.runners.incompatible
             ? "a runner with the coordinator's release, LLVM and analyses; those alive have others"
             : "a runner; none is alive";
}

// As task_ask, but it stops with the work item. The work item's progress is left as it is.
static json_t *ask_aside(const WorkItem *item, json_t *message, Error *error) {
  SCOPED(json_release) json_t *owned = message;
  Task task = {.message = owned, .stop = item->task.stop};
  return owned ? task_run(&task, item->options, error) : NULL;
}

static bool make_packed_shard(RemoteShard *shard, const char *path, Error *error) {
  WorkItem *item = &shard->running->item;
  json_t *message = message_pack(&item->job, item->plan, item->shard, path, item->options, error);
  SCOPED(json_release) json_t *reply = ask_aside(item, message, error);
  if (reply && json_integer_at(reply, "uncached") == 0) {
    // Mapping it here only copies from the cache, which is less work than sending it.
    (void)unlink(path);
    shard->outcome = SHARD_NOT_NEEDED;
    return work_item_run(item, error);
  }
  if (!reply || !(shard->task = message_map_packed(&item->job, item->options, error)))
    return false;
  shard->packed_size = (uint64_t)json_integer_at(reply, "size");
  shard->packed = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
  return (shard->packed >= 0 && unlink(path) == 0) || FAIL_SYSTEM(error, "cannot take %s", path);
}

static bool pack(RemoteShard *shard, Error *error) {
  WorkItem *item = &shard->running->item;
  SCOPED(arena_free) Arena arena = {0};
  const char *path = shard_path(item->job.id, item->plan, item->shard, &arena, error);
  if (!path)
    return false;
  if (work_item_keeps_shard(item, path)) {
    shard->outcome = SHARD_NOT_NEEDED;
    return true;
  }
  const char *packed = arena_printf(&arena, error, "%s.packed", path);
  return packed && job_id_generate(&shard->id, error) && make_packed_shard(shard, packed, error);
}

// Runs on the pool. It packs the shard, or else sets its outcome.
static void pack_on_pool(void *context) {
  RemoteShard *shard = context;
  if (!pack(shard, &shard->cause))
    shard->outcome = SHARD_FAILED;
}

// The cache is only a shortcut, so trouble here does not fail the work item.
static void cache_rows(const WorkItem *item) {
  Error error;
  json_t *message = message_remember(&item->job, item->plan, item->shard, &error);
  SCOPED(json_release) json_t *reply = ask_aside(item, message, &error);
  cache_note_growth((uint64_t)json_integer_at(reply, "cache_growth"));
  if (!reply && error.code != ERROR_CANCELLED)
    log_warning("job %s cannot cache shard %zu: %s", item->job.id.text, item->shard, error.message);
}

static bool keep_rows(const WorkItem *item, int rows, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  const char *path = shard_path(item->job.id, item->plan, item->shard, &arena, error);
  if (!path || !file_link(rows, path, error))
    return false;
  if (cache_serves_coordinator(&item->job, item->options))
    cache_rows(item);
  return true;
}

static bool give_up(WorkItem *item, const Error *cause, Error *error) {
  log_warning("job %s gives up on shard %zu: %s", item->job.id.text, item->shard, cause->message);
  json_t *message = message_map_give_up(&item->job, item->plan, item->shard, cause, error);
  SCOPED(json_release)
  json_t *reply = work_item_run_task(item, message, error);
  return reply != NULL;
}

static bool carry_out(const RemoteShard *shard, WorkItem *item, Error *error) {
  if (shard->outcome == SHARD_DELIVERED)
    return keep_rows(item, shard->rows, error);
  if (shard->outcome == SHARD_GIVEN_UP)
    return give_up(item, &shard->cause, error);
  if (shard->outcome == SHARD_FAILED)
    *error = shard->cause;
  return shard->outcome == SHARD_NOT_NEEDED;
}

// Runs on the pool. It acts on the outcome, reports it to the scheduler's item, and releases all
// that the shard holds.
static void receive_on_pool(void *context) {
  RemoteShard *shard = context;
  RunningItem *running = shard->running;
  if (running)
    running->succeeded = carry_out(shard, &running->item, &running->error);
  for (size_t i = 0; i < shard->attempts.count; i++)
    file_close(&shard->attempts.items[i].rows);
  array_free(&shard->attempts);
  file_close(&shard->rows);
  file_close(&shard->packed);
  json_release(&shard->task);
}

static void count_shards(int change) {
  coordinator.shards += (size_t)change;
  metric_set(&out, (int64_t)coordinator.shards);
}

static void on_received(void *context) {
  RemoteShard *shard = context;
  RunningItem *running = shard->running;
  if (shard->outcome != SHARD_NOT_NEEDED && shard->cause.code != ERROR_CANCELLED)
    metric_add_to(&returned, shard->outcome - SHARD_DELIVERED, 1);
  free(shard);
  count_shards(-1);
  if (running)
    running->ended(running);
}

static void receive(RemoteShard *shard) {
  offload(&shard->pool_entry, LANE_CLUSTER, receive_on_pool, on_received, shard);
}

static void receive_settled(UNUSED uv_async_t *handle) {
  REMOTE_SHARDS_LOCKED;
  for (RemoteShard *shard = NULL; (shard = remote_shards_take_settled());)
    receive(shard);
}

static void on_settled(void) {
  uv_async_send(&coordinator.settled);
}

static bool offer(RemoteShard *shard) {
  if (!coordinator.running)
    return error_check(&cancelled, &shard->cause);
  REMOTE_SHARDS_LOCKED;
  return remote_shard_open(shard, &shard->cause);
}

static void on_packed(void *context) {
  RemoteShard *shard = context;
  if (shard->outcome != SHARD_PENDING) {
    receive(shard);
  } else if (offer(shard)) {
    work_queue_wake();
  } else {
    shard->outcome = SHARD_FAILED;
    receive(shard);
  }
}

static void fail_for_memory(void *context) {
  FAIL_MEMORY(&((RunningItem *)context)->error);
}

static void end_item(void *context) {
  ((RunningItem *)context)->ended(context);
}

static void start(RunningItem *running) {
  RemoteShard *shard = malloc(sizeof *shard);
  if (!shard) {
    offload(&running->pool_entry, LANE_CLUSTER, fail_for_memory, end_item, running);
    return;
  }
  *shard = (RemoteShard){
      .running = running, .small = job_is_small(running->job), .packed = -1, .rows = -1};
  count_shards(1);
  offload(&shard->pool_entry, LANE_CLUSTER, pack_on_pool, on_packed, shard);
}

// The newest, since runners are about to take the oldest. A shard that has lost a runner stays with
// them while there are any, so that it cannot bring down the coordinator's machine as well.
static RunningItem *give_back(void) {
  REMOTE_SHARDS_LOCKED;
  RemoteShard *shard = NULL;
  TAILQ_FOREACH_REVERSE(shard, remote_shards_open(), RemoteShardList, link) {
    if (shard->attempts.count && (workers() || remote_shard_is_running(shard)))
      continue;
    RunningItem *running = shard->running;
    shard->running = NULL;
    remote_shard_settle(shard, SHARD_NOT_NEEDED, NULL);
    return running;
  }
  return NULL;
}

static void settle_stopped(void) {
  REMOTE_SHARDS_LOCKED;
  for (RemoteShard *shard = TAILQ_FIRST(remote_shards_open()), *next = NULL; shard; shard = next) {
    next = TAILQ_NEXT(shard, link);
    if (*shard->running->item.task.stop)
      remote_shard_settle(shard, SHARD_FAILED, &cancelled);
  }
}

static void on_tick(UNUSED uv_timer_t *timer) {
  coordinator.runners = roster_totals();
  settle_stopped();
}

const Executor *coordinator_start(uv_loop_t *loop, const Options *options, Error *error) {
  static const Executor executor = {is_full, takes, start, workers, waiting_for, give_back};
  coordinator.options = options;
  roster_start(options->shard_lease);
  remote_shards_start(options, on_settled);
  if (uv_async_init(loop, &coordinator.settled, receive_settled) != 0) {
    FAIL(error, ERROR_INTERNAL, "cannot make the coordinator's wake-up call");
    return NULL;
  }
  // These fail only for a closed handle or a null callback.
  (void)uv_timer_init(loop, &coordinator.tick);
  (void)uv_timer_start(&coordinator.tick, on_tick, TICK_MS, TICK_MS);
  coordinator.running = true;
  if (!link_open(options, error))
    return NULL;
  runner_requests_listen(options);
  return work_queue_start(options, error) ? &executor : NULL;
}

// Every job has been stopped, so once no shard is open, no thread can settle another.
void coordinator_stop(void) {
  if (!coordinator.running)
    return;
  settle_stopped();
  receive_settled(NULL);
  coordinator.running = false;
  uv_close((uv_handle_t *)&coordinator.tick, NULL);
  uv_close((uv_handle_t *)&coordinator.settled, NULL);
}

void coordinator_close(void) {
  if (!coordinator.options)
    return;
  work_queue_stop();
  link_close();
  roster_free();
}
