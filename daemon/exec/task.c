#include "daemon/exec/task.h"

#include "analysis/base/clock.h"
#include "analysis/base/file.h"
#include "daemon/exec/process.h"
#include "daemon/log.h"
#include "daemon/metrics.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>

enum { WATCH_INTERVAL_MS = 25, OUTPUT_TAIL = 280 };

// A timeout is certain. A crash may come from what an earlier input did to the heap, so a fresh
// worker tries again. SIGKILL may be the kernel's answer to this input, or anybody's `kill`.
enum { PROOF_OF_TIMEOUT = 1, PROOF_OF_CRASH = 2, PROOF_OF_KILL = 4 };

typedef struct {
  bool in_step; // If not, no input is to blame.
  uint64_t unit;
  uint64_t step;
  // How many deaths in one step prove that the step is the cause.
  unsigned proof;
  Error cause;
} Death;

typedef struct {
  Task *task;
  const Options *limits;
  InputCounts earlier; // Of the attempts before this one.
  Death last_death;
  unsigned deaths_there;
} Run;

typedef enum { REPLIED, DIED, TIMED_OUT, STOPPED } Ending;

enum { DEATH_BY_CRASH, DEATH_BY_TIME, DEATH_BY_MEMORY };
METRIC(deaths, METRIC_COUNTER, "irstatd_worker_deaths_total", "Workers lost during a task", "cause",
       {"crash", "time_limit", "memory_limit"});

static atomic_bool in_doubt;

bool workers_are_in_doubt(void) {
  return in_doubt;
}

static Text last_output(const Worker *worker, char tail[OUTPUT_TAIL]) {
  uint64_t total = 0;
  Error ignored;
  if (!file_size(worker->error_output, &total, &ignored))
    return TEXT("");
  size_t size = smaller(total, OUTPUT_TAIL);
  if (!file_read_at(worker->error_output, total - size, tail, size, &ignored))
    return TEXT("");
  for (size_t i = 0; i < size; i++)
    if (tail[i] == '\n' || tail[i] == '\0')
      tail[i] = ' ';
  return text_trim((Text){tail, size});
}

// LLVM and libstdc++ abort when an allocation fails, and say so only on stderr.
static bool ran_out_of_memory(Text output) {
  return text_contains(output, TEXT("out of memory")) || text_contains(output, TEXT("bad_alloc"));
}

static void describe_crash(int status, Text activity, Text output, Error *cause) {
  const char *separator = output.size ? ": " : "";
  if (WIFSIGNALED(status))
    FAIL(cause, ERROR_CRASHED, "the worker crashed (%s) while %.*s%s%.*s",
         sigdescr_np(WTERMSIG(status)), TEXT_ARGS(activity), separator, TEXT_ARGS(output));
  else
    FAIL(cause, ERROR_CRASHED, "the worker exited with status %d while %.*s%s%.*s",
         WEXITSTATUS(status), TEXT_ARGS(activity), separator, TEXT_ARGS(output));
}

// Ends the worker, if it is only late, and says why it died, in words for the error table.
static void examine_death(Worker *worker, bool timed_out, const Options *limits, Death *death) {
  int status = worker_end(worker);
  const Cursor *cursor = worker->cursor;
  *death =
      (Death){.in_step = cursor->step_started != 0, .unit = cursor->unit, .step = cursor->step};
  Text activity = {cursor->activity, strnlen(cursor->activity, sizeof cursor->activity)};
  if (!death->in_step)
    activity = TEXT("between inputs");
  char tail[OUTPUT_TAIL];
  Text output = last_output(worker, tail);

  bool killed = WIFSIGNALED(status) && (WTERMSIG(status) == SIGKILL || WTERMSIG(status) == SIGTERM);
  death->proof = killed ? PROOF_OF_KILL : PROOF_OF_CRASH;
  if (timed_out) {
    death->proof = PROOF_OF_TIMEOUT;
    FAIL(&death->cause, ERROR_TIME_LIMIT, "%.*s passed the time limit of %g s (--time-limit)",
         TEXT_ARGS(activity), (double)limits->time_limit / 1000);
  } else if (ran_out_of_memory(output)) {
    FAIL(&death->cause, ERROR_MEMORY_LIMIT,
         "%.*s asked for more than the memory limit of %" PRIu64 " MiB (--memory-limit)",
         TEXT_ARGS(activity), limits->memory_limit / MIB);
  } else {
    describe_crash(status, activity, output, &death->cause);
  }
}

static void report_death(const Error *cause) {
  size_t limit = cause->code == ERROR_TIME_LIMIT ? DEATH_BY_TIME : DEATH_BY_MEMORY;
  metric_add_to(&deaths, cause->code == ERROR_CRASHED ? DEATH_BY_CRASH : limit, 1);
  log_warning("%s", cause->message);
  in_doubt = true;
}

static struct Checkpoint checkpoint_of(const Worker *worker) {
  return worker->cursor->checkpoints[worker->cursor->current % 2];
}

InputCounts task_counts(const Task *task) {
  return (InputCounts){task->succeeded, task->failed, task->cached, task->direct};
}

void task_set_counts(Task *task, InputCounts counts) {
  task->succeeded = counts.succeeded;
  task->failed = counts.failed;
  task->cached = counts.cached;
  task->direct = counts.direct;
}

static InputCounts publish_progress(Run *run, const Worker *worker) {
  InputCounts counts = checkpoint_of(worker).counts;
  input_counts_add(&counts, run->earlier);
  task_set_counts(run->task, counts);
  return counts;
}

static bool is_late(const Run *run, const Worker *worker) {
  uint64_t started = worker->cursor->step_started;
  return started != 0 && milliseconds_since(started) > run->limits->time_limit;
}

static Ending attempt(Run *run, Worker *worker, json_t **reply, Error *error) {
  if (!message_send(worker->socket, run->task->message, error))
    return DIED;
  struct pollfd watched = {.fd = worker->socket, .events = POLLIN};
  while (poll(&watched, 1, WATCH_INTERVAL_MS) <= 0) {
    publish_progress(run, worker);
    if (run->task->stop && *run->task->stop)
      return STOPPED;
    if (is_late(run, worker))
      return TIMED_OUT;
  }
  *reply = message_receive(worker->socket, error);
  return *reply ? REPLIED : DIED;
}

static bool resume_from_checkpoint(Run *run, const Worker *worker, Error *error) {
  struct Checkpoint checkpoint = checkpoint_of(worker);
  if (checkpoint.done_bytes == 0)
    return true;
  run->earlier = publish_progress(run, worker);
  return json_put(run->task->message, "resume",
                  json_pack("{s:I, s:I}", "units", (json_int_t)checkpoint.done_units, "bytes",
                            (json_int_t)checkpoint.done_bytes),
                  error);
}

static bool mark_fatal(json_t *fatal_steps, const Death *death, Error *error) {
  SCOPED(json_release) json_t *entry = json_of_error(&death->cause);
  if (!json_put(entry, "unit", json_integer((json_int_t)death->unit), error) ||
      !json_put(entry, "step", json_sprintf("%016" PRIx64, death->step), error))
    return false;
  // A worker never enters a listed step, so a second death there would go on for ever.
  for (size_t i = 0; i < json_array_size(fatal_steps); i++)
    if (json_equal(json_array_get(fatal_steps, i), entry))
      return error_check(&death->cause, error);
  return json_push(fatal_steps, json_incref(entry), error);
}

// Readies the next attempt, or fails where there should be none.
static bool recover(Run *run, Worker *worker, bool timed_out, Error *error) {
  Death death;
  examine_death(worker, timed_out, run->limits, &death);
  report_death(&death.cause);
  bool same_place = death.unit == run->last_death.unit && death.step == run->last_death.step;
  run->deaths_there = same_place ? run->deaths_there + 1 : 1;
  run->last_death = death;
  if (!resume_from_checkpoint(run, worker, error))
    return false;
  if (run->deaths_there < death.proof)
    return true;
  run->deaths_there = 0;
  json_t *fatal_steps = json_object_get(run->task->message, "fatal");
  return fatal_steps && death.in_step ? mark_fatal(fatal_steps, &death, error)
                                      : error_check(&death.cause, error);
}

static json_t *unless_error(json_t *reply, Error *error) {
  const json_t *failure = json_object_get(reply, "error");
  if (!failure)
    return reply;
  json_to_error(failure, error);
  json_decref(reply);
  return NULL;
}

json_t *task_run(Task *task, const Options *limits, Error *error) {
  Run run = {.task = task, .limits = limits};
  for (Worker *worker = NULL; (worker = worker_acquire(limits->memory_limit, error));) {
    json_t *reply = NULL;
    Ending ending = attempt(&run, worker, &reply, error);
    if (ending == REPLIED) {
      in_doubt = false;
      publish_progress(&run, worker);
      worker_release(worker);
      return unless_error(reply, error);
    }
    bool again = ending == STOPPED ? FAIL(error, ERROR_CANCELLED, "the job was cancelled")
                                   : recover(&run, worker, ending == TIMED_OUT, error);
    worker_discard(worker);
    if (!again)
      return NULL;
  }
  in_doubt = true;
  return NULL;
}

json_t *task_ask(json_t *message, const Options *limits, Error *error) {
  SCOPED(json_release) json_t *owned = message;
  return owned ? task_run(&(Task){.message = owned}, limits, error) : NULL;
}
