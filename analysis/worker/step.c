#include "analysis/worker/step.h"

#include "analysis/base/clock.h"
#include "analysis/worker/fields.h"
#include "analysis/worker/process.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <xxhash.h>

typedef struct {
  uint64_t id;
  const char *activity;
} Step;

typedef struct {
  uint64_t unit;
  uint64_t id;
  const json_t *error;
} FatalStep;

static Cursor *cursor;
static const Step *running;
static FatalStep *fatal_steps;
static size_t fatal_count;

bool steps_attach(int cursor_file, Error *error) {
  cursor = mmap(NULL, sizeof *cursor, PROT_READ | PROT_WRITE, MAP_SHARED, cursor_file, 0);
  return cursor != MAP_FAILED || FAIL_SYSTEM(error, "cannot map the daemon's cursor");
}

bool steps_start_task(const json_t *fatal, Arena *arena, Error *error) {
  steps_start_unit(0);
  fatal_count = json_array_size(fatal);
  fatal_steps = ARENA_NEW(arena, FatalStep, fatal_count, error);
  if (!fatal_steps)
    return false;
  for (size_t i = 0; i < fatal_count; i++) {
    FatalStep *step = &fatal_steps[i];
    const char *id = NULL;
    step->error = json_array_get(fatal, i);
    if (!field_number(step->error, "unit", &step->unit, error) ||
        !field_string(step->error, "step", arena, &id, error))
      return false;
    step->id = strtoull(id, NULL, 16);
  }
  return true;
}

void steps_start_unit(uint64_t unit) {
  cursor->unit = unit;
}

bool steps_unit_was_fatal(void) {
  for (size_t i = 0; i < fatal_count; i++)
    if (fatal_steps[i].unit == cursor->unit)
      return true;
  return false;
}

void steps_publish(struct Checkpoint checkpoint) {
  unsigned spare = !cursor->current;
  cursor->checkpoints[spare] = checkpoint;
  cursor->current = spare;
}

uint64_t step_id(uint64_t scope, Text name) {
  return XXH3_64bits_withSeed(name.data, name.size, scope);
}

void step_restart_clock(void) {
  cursor->step_started = running ? clock_nanoseconds() : 0;
}

void step_restart_as(const char *activity) {
  size_t size = strnlen(activity, sizeof cursor->activity - 1);
  memcpy(cursor->activity, activity, size);
  cursor->activity[size] = '\0';
  step_restart_clock();
}

static void switch_to(const Step *step) {
  running = step;
  // The clock goes first, so that the new step is never blamed for the old one's time.
  step_restart_clock();
  if (step) {
    cursor->step = step->id;
    step_restart_as(step->activity);
  }
}

bool step_run(uint64_t id, const char *activity, StepWork *work, void *context, Error *error) {
  for (size_t i = 0; i < fatal_count; i++)
    if (fatal_steps[i].unit == cursor->unit && fatal_steps[i].id == id) {
      json_to_error(fatal_steps[i].error, error);
      return false;
    }
  const Step *outer = running;
  switch_to(&(Step){id, activity});
  bool succeeded = work(context, error);
  switch_to(outer);
  if (!succeeded)
    process_name_limit(error);
  return succeeded;
}
