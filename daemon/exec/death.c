#include "daemon/exec/death.h"

#include "analysis/base/file.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

// A timeout is certain. A crash may come from what an earlier input did to the heap, so a fresh
// worker tries again. SIGKILL may be the kernel's answer to this input, or anybody's `kill`.
enum { PROOF_OF_TIMEOUT = 1, PROOF_OF_CRASH = 2, PROOF_OF_KILL = 4 };

enum { OUTPUT_TAIL = 280 };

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

void death_examine(Worker *worker, bool timed_out, const Options *limits, Death *death) {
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
