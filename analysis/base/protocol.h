// How the daemon drives a worker. docs/worker-protocol.md lists the tasks and their replies.
//
// A worker has a stream socket on WORKER_SOCKET, and a Cursor to map on WORKER_CURSOR. The daemon
// sends a task, and the worker sends one reply. Each is a 32-bit size and that much JSON. Rows
// never pass through the socket: a task names the row files to read and write.
#pragma once

#include "analysis/base/json.h"

#include <stdatomic.h>

enum { PROTOCOL_VERSION = 2, WORKER_SOCKET = 3, WORKER_CURSOR = 4 };

// All the bytes, or ERROR_UNAVAILABLE.
MUST_CHECK bool socket_send(int socket, Text bytes, Error *error);
MUST_CHECK bool socket_receive(int socket, void *bytes, size_t size, Error *error);

MUST_CHECK bool message_send(int socket, const json_t *message, Error *error);
// Blocks for a whole message. A closed socket is ERROR_UNAVAILABLE.
MUST_CHECK json_t *message_receive(int socket, Error *error);

typedef struct {
  uint64_t succeeded;
  uint64_t failed;
  uint64_t cached;
  uint64_t direct;
} InputCounts;

static inline void input_counts_add(InputCounts *sum, InputCounts more) {
  sum->succeeded += more.succeeded;
  sum->failed += more.failed;
  sum->cached += more.cached;
  sum->direct += more.direct;
}

// An object with a member for each count. NULL when out of memory, which json_pack passes on.
json_t *input_counts_to_json(InputCounts counts);

// Memory that the two share. The worker notes what it is doing at no system call's cost, so that
// the daemon can time each step and, after a death, knows which step to blame and where to go on.
// The daemon zeroes it before each task, and trusts nothing in it.
typedef struct {
  // When the running step began, by clock_nanoseconds; 0 between steps.
  _Atomic uint64_t step_started;
  uint64_t unit;      // The step's unit of work, counted from the start of the shard.
  uint64_t step;      // Tells the step from the unit's others, and is the same in each attempt.
  char activity[256]; // For the error table: "reading the module".

  // A map task's first `done_units` units are whole in the first `done_bytes` of its output.
  // The worker fills the spare checkpoint and then flips `current`, so a death never tears one.
  struct Checkpoint {
    uint64_t done_units;
    uint64_t done_bytes;
    InputCounts counts; // Of those units, leaving out the ones that this attempt resumed after.
  } checkpoints[2];
  _Atomic unsigned current;
} Cursor;
