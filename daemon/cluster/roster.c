#include "daemon/cluster/roster.h"

#include "analysis/base/array.h"
#include "analysis/base/clock.h"
#include "daemon/log.h"
#include "daemon/metrics.h"
#include "daemon/store/record.h"

#include <pthread.h>
#include <stdio.h>

enum {
  SHORTEST_SILENCE_MS = 3000,
  REMEMBERED_MS = 600 * 1000, // A runner that comes back within this keeps its count of shards.
  MOST_WORKERS = 1000
};

typedef struct {
  char id[128];
  char host[256];
  char llvm_version[64];
  uint64_t workers;
  uint64_t busy;
  uint64_t shards_done;
  bool compatible;
  bool present;      // It has said hello, and has not left.
  uint64_t heard_at; // By clock_nanoseconds.
  int64_t last_seen; // By the wall clock.
} Runner;

static struct {
  pthread_mutex_t lock;
  ARRAY(Runner) runners;
  uint64_t silence_ms;
  const char *_Atomic obstacle;
} roster = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void write_runners(const Metric *metric, Buffer *out) {
  RosterTotals totals = roster_totals();
  metric_write_sample(metric, "compatible=\"true\"", (int64_t)totals.compatible, out);
  metric_write_sample(metric, "compatible=\"false\"", (int64_t)totals.incompatible, out);
}

static void write_workers(const Metric *metric, Buffer *out) {
  metric_write_sample(metric, "", (int64_t)roster_totals().workers, out);
}

static void write_busy(const Metric *metric, Buffer *out) {
  metric_write_sample(metric, "", (int64_t)roster_totals().busy, out);
}

METRIC(runners, METRIC_GAUGE, "irstatd_runners", "Runners that are alive", .write = write_runners);
METRIC(workers, METRIC_GAUGE, "irstatd_runner_workers", "The compatible runners' workers",
       .write = write_workers);
METRIC(busy, METRIC_GAUGE, "irstatd_runner_workers_busy", "Runners' workers that are at a shard",
       .write = write_busy);

void roster_start(uint64_t lease_ms) {
  roster.silence_ms = larger(lease_ms, SHORTEST_SILENCE_MS);
}

void roster_set_obstacle(const char *obstacle) {
  roster.obstacle = obstacle;
}

const char *roster_obstacle(void) {
  return roster.obstacle;
}

void roster_free(void) {
  array_free(&roster.runners);
}

static uint64_t silence_ms(const Runner *runner) {
  return milliseconds_since(runner->heard_at);
}

static bool is_alive(const Runner *runner) {
  return runner->present && silence_ms(runner) <= roster.silence_ms;
}

static void forget_the_long_gone(void) {
  size_t kept = 0;
  for (size_t i = 0; i < roster.runners.count; i++)
    if (silence_ms(&roster.runners.items[i]) <= roster.silence_ms + REMEMBERED_MS)
      roster.runners.items[kept++] = roster.runners.items[i];
  roster.runners.count = kept;
}

static Runner *find_or_add(const char *id, Error *error) {
  Runner fresh = {.heard_at = clock_nanoseconds()};
  (void)snprintf(fresh.id, sizeof fresh.id, "%s", id);
  for (size_t i = 0; i < roster.runners.count; i++)
    if (strcmp(roster.runners.items[i].id, fresh.id) == 0)
      return &roster.runners.items[i];
  forget_the_long_gone();
  return ARRAY_PUSH(&roster.runners, fresh, error) ? &roster.runners.items[roster.runners.count - 1]
                                                   : NULL;
}

static void update(Runner *runner, const Hello *hello, bool compatible) {
  (void)snprintf(runner->host, sizeof runner->host, "%s", hello->host);
  (void)snprintf(runner->llvm_version, sizeof runner->llvm_version, "%s",
                 hello->versions.llvm_version);
  runner->workers = smaller(hello->workers, MOST_WORKERS);
  runner->busy = smaller(hello->busy, runner->workers);
  runner->compatible = compatible;
  runner->present = !hello->leaving;
  runner->heard_at = clock_nanoseconds();
  runner->last_seen = wall_clock_milliseconds();
}

static void log_change(const Runner *runner, const char *release) {
  if (!runner->present)
    log_info("runner %s on %s has left", runner->id, runner->host);
  else if (runner->compatible)
    log_info("runner %s on %s has joined with %u workers", runner->id, runner->host,
             (unsigned)runner->workers);
  else
    log_warning("runner %s on %s gets no shards: its release (%s), LLVM (%s) or analyses differ "
                "from the coordinator's",
                runner->id, runner->host, release, runner->llvm_version);
}

bool roster_note_hello(const Hello *hello, bool compatible, Error *error) {
  Runner before = {0};
  Runner after = {0};
  pthread_mutex_lock(&roster.lock);
  Runner *runner = find_or_add(hello->runner, error);
  if (runner) {
    before = *runner;
    update(runner, hello, compatible);
    after = *runner;
  }
  pthread_mutex_unlock(&roster.lock);
  if (before.present != after.present)
    log_change(&after, hello->versions.release);
  return runner != NULL;
}

// After a restart, a runner's first shard may come before its hello.
void roster_note_shard(const char *id) {
  Error error;
  pthread_mutex_lock(&roster.lock);
  Runner *runner = find_or_add(id, &error);
  if (runner)
    runner->shards_done++;
  pthread_mutex_unlock(&roster.lock);
}

RosterTotals roster_totals(void) {
  RosterTotals totals = {0};
  pthread_mutex_lock(&roster.lock);
  for (size_t i = 0; i < roster.runners.count; i++) {
    const Runner *runner = &roster.runners.items[i];
    if (!is_alive(runner))
      continue;
    totals.compatible += runner->compatible;
    totals.incompatible += !runner->compatible;
    totals.workers += runner->compatible ? runner->workers : 0;
    totals.busy += runner->compatible ? runner->busy : 0;
  }
  pthread_mutex_unlock(&roster.lock);
  return totals;
}

static json_t *describe(const Runner *runner) {
  return json_pack("{s:o, s:o, s:I, s:I, s:o, s:b, s:o, s:I}", "id",
                   json_bytes(text_of(runner->id)), "host", json_bytes(text_of(runner->host)),
                   "workers", (json_int_t)runner->workers, "busy", (json_int_t)runner->busy,
                   "llvm_version", json_bytes(text_of(runner->llvm_version)), "compatible",
                   runner->compatible, "last_seen", record_timestamp(runner->last_seen),
                   "shards_done", (json_int_t)runner->shards_done);
}

json_t *roster_describe(Error *error) {
  SCOPED(json_release) json_t *list = json_build(error, "[]");
  bool whole = list != NULL;
  pthread_mutex_lock(&roster.lock);
  for (size_t i = 0; whole && i < roster.runners.count; i++)
    if (is_alive(&roster.runners.items[i]))
      whole = json_push(list, describe(&roster.runners.items[i]), error);
  pthread_mutex_unlock(&roster.lock);
  return whole ? json_incref(list) : NULL;
}
