// Says why a worker died, in words for the error table.
#pragma once

#include "daemon/exec/process.h"

typedef struct {
  bool in_step; // If not, no input is to blame.
  uint64_t unit;
  uint64_t step;
  // How many deaths in one step prove that the step is the cause.
  unsigned proof;
  Error cause;
} Death;

// Ends the worker, if it is only late, and reads its cursor and its last output.
void death_examine(Worker *worker, bool timed_out, const Options *limits, Death *death);
