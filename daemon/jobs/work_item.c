#include "daemon/jobs/work_item.h"

#include "analysis/base/clock.h"
#include "analysis/base/file.h"
#include "analysis/table/outcomes.h"
#include "daemon/jobs/catalogue.h"
#include "daemon/store/cache.h"
#include "daemon/store/files.h"
#include "daemon/store/records.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CUT_VERSION = 1 };

void work_item_free(WorkItem *item) {
  record_free(&item->job);
  job_plan_free(&item->new_plan);
  json_release(&item->task.message);
}

json_t *work_item_run_task(WorkItem *item, json_t *message, Error *error) {
  item->task.message = message;
  return message ? task_run(&item->task, item->options, error) : NULL;
}

static bool mark_started(WorkItem *item, Error *error) {
  int64_t now = wall_clock_milliseconds();
  if (*item->started_at != 0)
    return true;
  if (!records_mark_started(item->job.id, now, error))
    return false;
  *item->started_at = now;
  return true;
}

// Runners come and go, but the shards are kept over a restart only if they are cut as before. So
// the first planning notes how many workers it cut them for. A note that is damaged only costs
// time.
static bool recall_workers(WorkItem *item, const char *work, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  const char *path = arena_printf(&arena, error, "%s/cut", work);
  if (!path)
    return false;
  SCOPED(file_close) int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
  if (file < 0)
    return FAIL_SYSTEM(error, "cannot open %s", path);
  SCOPED(json_release) json_t *earlier = json_loadfd(file, JSON_DISABLE_EOF_CHECK, NULL);
  if (json_integer_at(earlier, "version") == CUT_VERSION) {
    item->workers = (uint64_t)json_integer_at(earlier, "workers");
    return true;
  }
  const char *note = arena_printf(&arena, error, "{\"version\":%d,\"workers\":%" PRIu64 "}",
                                  CUT_VERSION, item->workers);
  return note && file_write_at(file, 0, text_of(note), error);
}

// A job is planned afresh at each start, so neither the plan nor unpacked files need an fsync.
static bool run_plan(WorkItem *item, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  const char *work = store_path(item->job.id, FOLDER_WORK, &arena, error);
  if (!work || !mark_started(item, error))
    return false;
  if (item->cause.code == ERROR_DISK_FULL &&
      !store_wait_for_room(item->job.id, item->options->min_free_disk, item->room_needed, error))
    return false;
  if (mkdir(work, 0700) != 0 && errno != EEXIST)
    return FAIL_SYSTEM(error, "cannot make %s", work);
  if (item->options->nats && !recall_workers(item, work, error))
    return false;
  json_t *message = message_plan(&item->job, item->workers, item->options, error);
  return job_plan_parse(work_item_run_task(item, message, error), &item->new_plan, error);
}

// Shards need no fsync either: one that a crash cut or garbled fails its checks, and is redone.
bool work_item_keeps_shard(WorkItem *item, const char *path) {
  InputCounts *kept = &item->kept;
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

static bool run_map(WorkItem *item, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  const char *path = shard_path(item->job.id, item->plan, item->shard, &arena, error);
  if (!path || work_item_keeps_shard(item, path))
    return path != NULL;
  SCOPED(json_release)
  json_t *reply = work_item_run_task(
      item, message_map(&item->job, item->plan, item->shard, item->options, error), error);
  cache_note_growth((uint64_t)json_integer_at(reply, "cache_growth"));
  return reply != NULL;
}

// Adds what the plan and the catalogue know to the outcome, and stores it.
static bool record_end(WorkItem *item, JobState state, JobOutcome outcome, Error *error) {
  outcome.total_inputs = item->plan->inputs + item->plan->skipped;
  outcome.skipped_inputs = item->plan->skipped;
  outcome.newest_change = item->plan->newest_change;
  outcome.own_project = item->plan->own_project;
  outcome.llvm_version = catalogue_llvm_version();
  outcome.made_by = catalogue_maker();
  item->job.state = state;
  item->job.finished_at = wall_clock_milliseconds();
  item->job.outcome = job_outcome_parse(job_outcome_to_json(&outcome, error), error);
  return item->job.outcome && records_mark_ended(&item->job, error);
}

static JobState state_of_results(const JobOutcome *outcome) {
  size_t succeeded = 0;
  size_t failed = 0;
  for (size_t i = 0; i < outcome->result_count; i++) {
    succeeded += outcome->results[i].state == RESULT_SUCCEEDED;
    failed += outcome->results[i].state == RESULT_FAILED;
  }
  if (failed == outcome->result_count)
    return JOB_FAILED;
  return succeeded == outcome->result_count ? JOB_SUCCEEDED : JOB_PARTIAL;
}

static bool run_finish(WorkItem *item, Error *error) {
  json_t *message = message_finish(&item->job, item->plan, error);
  SCOPED(json_release) json_t *reply = work_item_run_task(item, message, error);
  json_t *refused = json_object_get(reply, "refused");
  SCOPED(job_outcome_release)
  JobOutcome *outcome = job_outcome_parse(json_incref(refused ? refused : reply), error);
  return outcome && store_sync(item->job.id, FOLDER_RESULTS, error) &&
         record_end(item, state_of_results(outcome), *outcome, error);
}

static bool run_abort(WorkItem *item, Error *error) {
  // These go first: on a full disk, they make the room to record the end.
  store_remove(item->job.id, FOLDER_WORK);
  store_remove(item->job.id, FOLDER_RESULTS);
  bool cancelled = item->cause.code == ERROR_CANCELLED;
  SCOPED(json_release) json_t *warnings = json_array();
  SCOPED(json_release) json_t *cause = json_of_error(&item->cause);
  JobOutcome outcome = {.inputs =
                            cancelled ? item->counts : (InputCounts){.failed = item->plan->inputs},
                        .warnings = warnings,
                        .error = cause};
  return (cause || FAIL_MEMORY(error)) &&
         record_end(item, cancelled ? JOB_CANCELLED : JOB_FAILED, outcome, error);
}

bool work_item_run(WorkItem *item, Error *error) {
  static bool (*const phases[])(WorkItem *, Error *) = {[PHASE_PLAN] = run_plan,
                                                        [PHASE_MAP] = run_map,
                                                        [PHASE_FINISH] = run_finish,
                                                        [PHASE_ABORT] = run_abort};
  return phases[item->phase](item, error);
}
