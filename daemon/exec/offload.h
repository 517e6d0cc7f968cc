// Moves blocking work from the event loop to libuv's thread pool.
//
// The pool has a thread for each slot in each lane, so work in one lane never waits for another's.
#pragma once

#include "analysis/base/error.h"

#include <sys/queue.h>
#include <uv.h>

typedef enum {
  LANE_DISK,    // Short reads and writes: a chunk of an upload or a download, a commit.
  LANE_QUERY,   // The store's work that grows with the data: listing jobs, deleting one.
  LANE_DERIVE,  // Driving a worker that makes a table for a waiting client.
  LANE_TASK,    // Driving a worker process.
  LANE_CLUSTER, // Packing a shard for a runner, or keeping its rows. No local shard holds it up.
  LANE_GATE,    // A gate's own work, and checking a new job's arguments. No query holds it up.
  LANE_COUNT
} Lane;

enum { CLUSTER_SLOTS = 2, MOST_DERIVE_SLOTS = 32 };

// Embed it in whatever the work is about. It must live until `done`.
typedef struct Offload {
  void (*work)(void *context); // On a pool thread.
  void (*done)(void *context); // Afterwards, on the loop.
  void *context;
  Lane lane;
  bool is_waiting;
  TAILQ_ENTRY(Offload) link;
  uv_work_t request;
} Offload;

// Sizes the pool, so it must come before any other use of libuv's.
MUST_CHECK bool offload_start(uv_loop_t *loop, unsigned task_slots, uint64_t workers, Error *error);
// On the loop only. A full lane queues the work, first come first served.
void offload(Offload *item, Lane lane, void (*work)(void *), void (*done)(void *), void *context);
// On the loop only. For work that has been cancelled, and will therefore return at once: if it
// still waits in its lane, it moves to LANE_DISK.
void offload_hurry(Offload *item);

// Tables get as many workers as jobs do, so when both are busy, each has about half of the machine.
// With at least two, one slow query does not stop all others.
static inline unsigned derive_slots(uint64_t workers) {
  return (unsigned)smaller(larger(workers, 2), MOST_DERIVE_SLOTS);
}
