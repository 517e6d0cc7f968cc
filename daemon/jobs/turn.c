#include "daemon/jobs/turn.h"

#include "analysis/base/clock.h"
#include "analysis/base/file.h"
#include "analysis/table/outcomes.h"
#include "daemon/jobs/catalogue.h"
#include "daemon/jobs/messages.h"
#include "daemon/store/cache.h"
#include "daemon/store/files.h"
#include "daemon/store/records.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CUT_VERSION = 1 };

void turn_free(Turn *turn) {
  record_free(&turn->job);
  json_release(&turn->plan);
  json_release(&turn->task.message);
}

json_t *turn_run_task(Turn *turn, json_t *message, Error *error) {
  turn->task.message = message;
  return message ? task_run(&turn->task, turn->options, error) : NULL;
}

static bool mark_started(Turn *turn, Error *error) {
  int64_t now = wall_clock_milliseconds();
  if (*turn->started_at != 0)
    return true;
  if (!records_mark_started(turn->job.id, now, error))
    return false;
  *turn->started_at = now;
  return true;
}

// Runners come and go, but the shards are kept over a restart only if they are cut as before. So
// the first planning notes how many workers it cut them for. A note that is damaged only costs
// time.
static bool recall_workers(Turn *turn, const char *work, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  const char *path = arena_printf(&arena, error, "%s/cut", work);
  if (!path)
    return false;
  SCOPED(file_close) int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
  if (file < 0)
    return FAIL_SYSTEM(error, "cannot open %s", path);
  SCOPED(json_release) json_t *earlier = json_loadfd(file, JSON_DISABLE_EOF_CHECK, NULL);
  if (json_integer_at(earlier, "version") == CUT_VERSION) {
    turn->workers = (uint64_t)json_integer_at(earlier, "workers");
    return true;
  }
  const char *note = arena_printf(&arena, error, "{\"version\":%d,\"workers\":%" PRIu64 "}",
                                  CUT_VERSION, turn->workers);
  return note && file_write_at(file, 0, text_of(note), error);
}

// A job is planned afresh at each start, so neither the plan nor unpacked files need an fsync.
static bool run_plan(Turn *turn, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  const char *work = store_path(turn->job.id, PLACE_WORK, &arena, error);
  if (!work || !mark_started(turn, error))
    return false;
  if (mkdir(work, 0700) != 0 && errno != EEXIST)
    return FAIL_SYSTEM(error, "cannot make %s", work);
  if (turn->options->nats && !recall_workers(turn, work, error))
    return false;
  turn->plan =
      turn_run_task(turn, message_plan(&turn->job, turn->workers, turn->options, error), error);
  return turn->plan != NULL;
}

// Shards need no fsync either: one that a crash cut or garbled fails its checks, and is redone.
bool turn_keeps_shard(Turn *turn, const char *path) {
  InputCounts *kept = &turn->kept;
  SCOPED(file_close) int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
  Section shard;
  Error damage;
  if (file < 0)
    return false;
  if (section_of_file(file, &shard, &damage) && outcomes_count(shard, kept, &damage))
    return true;
  *kept = (InputCounts){0};
  unlink(path);
  return false;
}

static bool run_map(Turn *turn, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  const char *path = shard_path(turn->job.id, turn->plan, turn->shard, &arena, error);
  if (!path || turn_keeps_shard(turn, path))
    return path != NULL;
  SCOPED(json_release)
  json_t *reply = turn_run_task(
      turn, message_map(&turn->job, turn->plan, turn->shard, turn->options, error), error);
  cache_note_growth((uint64_t)json_integer_at(reply, "cache_growth"));
  return reply != NULL;
}

// Adds what the plan knows to the outcome, and stores it.
static bool conclude(Turn *turn, JobState state, Error *error) {
  json_t *outcome = turn->job.outcome;
  json_t *inputs = json_object_get(outcome, "inputs");
  json_int_t skipped = json_integer_at(turn->plan, "skipped");
  json_int_t total = json_integer_at(turn->plan, "inputs") + skipped;
  json_t *own_project = json_object_get(turn->plan, "own_project");
  turn->job.state = state;
  turn->job.finished_at = wall_clock_milliseconds();
  return json_put(inputs, "total", json_integer(total), error) &&
         json_put(inputs, "skipped", json_integer(skipped), error) &&
         json_put(outcome, "llvm_version", json_string(catalogue_llvm_version()), error) &&
         json_put(outcome, "made_by", json_string(catalogue_maker()), error) &&
         json_put(outcome, "newest_change",
                  json_integer(json_integer_at(turn->plan, "newest_change")), error) &&
         (!own_project || json_put(outcome, "own_project", json_incref(own_project), error)) &&
         records_mark_ended(&turn->job, error);
}

static JobState state_of_results(json_t *results) {
  size_t succeeded = 0;
  size_t failed = 0;
  const char *type = NULL;
  const json_t *result = NULL;
  json_object_foreach(results, type, result) {
    succeeded += strcmp(json_string_at(result, "state"), "succeeded") == 0;
    failed += strcmp(json_string_at(result, "state"), "failed") == 0;
  }
  if (failed == json_object_size(results))
    return JOB_FAILED;
  return succeeded == json_object_size(results) ? JOB_SUCCEEDED : JOB_PARTIAL;
}

static bool run_finish(Turn *turn, Error *error) {
  turn->job.outcome = turn_run_task(turn, message_finish(&turn->job, turn->plan, error), error);
  return turn->job.outcome && store_sync(turn->job.id, PLACE_RESULTS, error) &&
         conclude(turn, state_of_results(json_object_get(turn->job.outcome, "results")), error);
}

static bool run_abort(Turn *turn, Error *error) {
  // These go first: on a full disk, they make the room to record the end.
  store_remove(turn->job.id, PLACE_WORK);
  store_remove(turn->job.id, PLACE_RESULTS);
  bool cancelled = turn->cause.code == ERROR_CANCELLED;
  InputCounts counts = turn->counts;
  if (!cancelled)
    counts = (InputCounts){.failed = (uint64_t)json_integer_at(turn->plan, "inputs")};
  turn->job.outcome = json_build(error, "{s:o, s:[], s:o}", "inputs", input_counts_to_json(counts),
                                 "warnings", "error", json_of_error(&turn->cause));
  return turn->job.outcome && conclude(turn, cancelled ? JOB_CANCELLED : JOB_FAILED, error);
}

bool turn_run(Turn *turn, Error *error) {
  static bool (*const phases[])(Turn *, Error *) = {[PHASE_PLAN] = run_plan,
                                                    [PHASE_MAP] = run_map,
                                                    [PHASE_FINISH] = run_finish,
                                                    [PHASE_ABORT] = run_abort};
  return phases[turn->phase](turn, error);
}
