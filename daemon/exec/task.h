// Runs one task of the worker protocol to its end, through any number of workers' deaths.
#pragma once

#include "analysis/base/protocol.h"
#include "daemon/options.h"

typedef struct {
  // The task. Where it has a "fatal" list, a step that kills workers is added there and the task
  // goes on; any other task fails with the step.
  json_t *message;
  // Optional. Once it is true, the worker is killed and the task fails as ERROR_CANCELLED.
  const atomic_bool *stop;
  // A map task's inputs so far, for other threads to read.
  _Atomic uint64_t succeeded, failed, cached, direct;
} Task;

InputCounts task_counts(const Task *task);
void task_set_counts(Task *task, InputCounts counts);

// It blocks, so it belongs on a pool thread. Returns the reply.
MUST_CHECK json_t *task_run(Task *task, const Options *limits, Error *error);
// The same for a task that nobody watches or stops. It takes over `message`, which may be the NULL
// of a failure.
MUST_CHECK json_t *task_ask(json_t *message, const Options *limits, Error *error);
// Whether a worker has died or failed to start, and none has answered since.
bool workers_are_in_doubt(void);
