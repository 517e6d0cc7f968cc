// Steps: the pieces of risky work, which the daemon times and blames through the shared Cursor.
#pragma once

#include "analysis/base/protocol.h"

typedef bool StepWork(void *context, Error *error);

MUST_CHECK bool steps_attach(int cursor_file, Error *error);
// `fatal` lists the steps that ended earlier attempts at the task. It may be NULL.
MUST_CHECK bool steps_start_task(const json_t *fatal, Arena *arena, Error *error);
// Later steps belong to this unit.
void steps_start_unit(uint64_t unit);
bool steps_unit_was_fatal(void);
void steps_publish(struct Checkpoint checkpoint);

// An id that is the same in every attempt. `scope` is 0, or an id to derive this one from.
uint64_t step_id(uint64_t scope, Text name);
// Runs `work`, unless it ended an earlier attempt: then that is the error. Steps may nest.
MUST_CHECK bool step_run(uint64_t id, const char *activity, StepWork *work, void *context,
                         Error *error);
// Gives the running step, if any, its whole time limit again.
void step_restart_clock(void);
// The same, and says what the step is doing now.
void step_restart_as(const char *activity);
