// Worker processes, and the idle ones that wait for a task. Any thread may take one.
#pragma once

#include "analysis/base/protocol.h"
#include "daemon/exec/command.h"

#include <sys/types.h>

typedef struct Worker {
  pid_t pid;
  int socket;
  int error_output; // What it wrote to stderr during its current task.
  Cursor *cursor;
  uint64_t folder_identity;
  uint64_t memory_limit;
  struct Worker *next_idle;
} Worker;

// Starts one for each of `options->workers`, so that the first job does not wait for LLVM to load.
MUST_CHECK bool workers_start(const Options *options, const WorkerFolders *folders, Error *error);
// Ends the idle ones, by force if they take over five seconds. No other thread may use the pool.
void workers_stop(void);

// An idle worker or a new one, with a clean cursor. Hand it to worker_release or worker_discard.
MUST_CHECK Worker *worker_acquire(uint64_t memory_limit, Error *error);
void worker_release(Worker *worker);
// Kills it if it still runs, and returns its wait status. Its cursor and output stay readable.
int worker_end(Worker *worker);
void worker_discard(Worker *worker);
