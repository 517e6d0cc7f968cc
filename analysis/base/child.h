// Forked copies of the worker, for work that must not touch what other analyses share. A fork is
// the only exact copy of a module: LLVMCloneModule reorders use lists, which optimizations follow.
//
// A child dies with its parent. A parent whose child dies ends in the same way, so that the daemon
// blames the step that was running, as for any crash.
#pragma once

#include "analysis/base/buffer.h"

#include <sys/types.h>

typedef struct {
  pid_t pid;  // In the parent; 0 in the child.
  int socket; // To the other.
} Child;

// Ends the child. A zeroed Child has none.
void child_free(Child *child);
// Returns in both processes. The child must end in _exit, and write no rows.
MUST_CHECK bool child_start(Child *child, Error *error);
// In a child: forks again. The new child gets true at once, and the caller false once it has ended.
bool child_branch(void);

// In a child: its output, or `failure` if that is set.
void child_send(const Child *self, Text output, const Error *failure);
MUST_CHECK bool child_receive(Child *child, Buffer *output, Error *error);
// Waits until there is something to receive. False if the child dies first, or uses that much of
// the processor's time, which does not depend on how busy the machine is.
bool child_answers_within(const Child *child, int64_t nanoseconds);
