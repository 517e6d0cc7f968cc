// A remote shard is one that is out with the runners, and an attempt is one runner's try at it.
//
// The event loop, the thread that feeds JetStream and libnats' threads share the open shards. They
// hold the lock for every call below and for every use of an open shard, and never wait under it.
#pragma once

#include "daemon/jobs/active_job.h"

typedef JobId RemoteShardId;

typedef struct {
  char text[JOB_ID_LENGTH + sizeof "-18446744073709551615"];
} AttemptId;

typedef enum {
  ATTEMPT_RUNNING, // Even if it is silent: a runner that was cut off may yet bring the rows.
  ATTEMPT_SPOILED,
  ATTEMPT_HANDED_BACK
} AttemptState;

typedef struct {
  AttemptState state;
  char runner[128];
  uint64_t slot;       // The number of the runner's worker.
  bool begun;          // The runner has shown that it got the reply to its claim.
  int rows;            // A file with no name, until the attempt ends.
  uint64_t claimed_at; // By clock_nanoseconds, like all times here.
  uint64_t heard_at;
} Attempt;

typedef enum {
  SHARD_PENDING,
  SHARD_DELIVERED, // `rows` is the whole shard.
  SHARD_GIVEN_UP,  // Its inputs fail with `cause`.
  SHARD_FAILED,    // Its work item fails with `cause`.
  SHARD_NOT_NEEDED // The shard is there already, or its work item was given back.
} ShardOutcome;

typedef struct RemoteShard {
  RemoteShardId id; // First, so that a pointer to an id serves as a key to find the shard by.
  RunningItem *running;
  json_t *task; // The map task for the packed shard. It never changes.
  int packed;   // A file with no name.
  uint64_t packed_size;

  bool small; // Its job is, so it may pass others in the queue.
  unsigned times_passed;
  uint64_t sequence; // Of its message in the stream, or 0 while it has none.
  uint64_t published_at;
  ARRAY(Attempt) attempts;

  ShardOutcome outcome;
  int rows;
  Error cause;

  Offload pool_entry;
  TAILQ_ENTRY(RemoteShard) link;
} RemoteShard;

typedef TAILQ_HEAD(RemoteShardList, RemoteShard) RemoteShardList;

// `on_settled` is called under the lock, on any thread.
void remote_shards_start(const Options *options, void (*on_settled)(void));

// Holds the lock to the end of the block.
#define REMOTE_SHARDS_LOCKED                                                                       \
  SCOPED(remote_shards_unlock) UNUSED bool remote_shards_locked = remote_shards_lock()
bool remote_shards_lock(void);
void remote_shards_unlock(const bool *locked);

MUST_CHECK bool remote_shard_open(RemoteShard *shard, Error *error);
// Oldest first.
RemoteShardList *remote_shards_open(void);
// NULL unless it is open and its job still wants it.
RemoteShard *remote_shard_find(Text id);
// JetStream delivers in order, but a small job should not wait for the whole window. So if no
// runner has had this shard yet, a small job's may trade ids with it. Returns the one that then
// has the id.
RemoteShard *remote_shard_yield_to_small(RemoteShard *shard);
// Closes an open shard, and queues it for shards_take_settled. `cause` is optional.
void remote_shard_settle(RemoteShard *shard, ShardOutcome outcome, const Error *cause);
// The caller then has the shard to itself. NULL if there is none.
RemoteShard *remote_shards_take_settled(void);

// Whether a runner is at it, and has been heard from of late.
bool remote_shard_is_running(const RemoteShard *shard);
// When it was last published, or a runner last spoke of it.
uint64_t remote_shard_last_news(const RemoteShard *shard);
// Settles it, if no runner is at it and --max-shard-tries of them were lost.
bool remote_shard_give_up_if_due(RemoteShard *shard);

// It takes `*rows`. An attempt is valid while the lock is held.
MUST_CHECK Attempt *attempt_begin(RemoteShard *shard, const char *runner, uint64_t slot, int *rows,
                                  Error *error);
AttemptId attempt_id(const RemoteShard *shard, const Attempt *attempt);
// Also notes that its runner is alive. NULL if it is stale.
Attempt *attempt_hear_of(Text id, RemoteShard **shard);
