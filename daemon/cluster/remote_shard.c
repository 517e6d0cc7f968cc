#include "daemon/cluster/remote_shard.h"

#include "analysis/base/clock.h"
#include "analysis/base/file.h"
#include "daemon/metrics.h"

#include <pthread.h>
#include <search.h>

enum { MOST_TIMES_PASSED = 16 };

static struct {
  pthread_mutex_t lock;
  const Options *options;
  void (*on_settled)(void);
  RemoteShardList open;
  void *by_id; // The open ones, for tsearch.
  RemoteShardList settled;
} shards = {.lock = PTHREAD_MUTEX_INITIALIZER,
            .open = TAILQ_HEAD_INITIALIZER(shards.open),
            .settled = TAILQ_HEAD_INITIALIZER(shards.settled)};

METRIC(retries, METRIC_COUNTER, "irstatd_shard_retries_total",
       "Shards that a runner took after another had lost them or handed them back");

void remote_shards_start(const Options *options, void (*on_settled)(void)) {
  shards.options = options;
  shards.on_settled = on_settled;
}

bool remote_shards_lock(void) {
  return pthread_mutex_lock(&shards.lock) == 0;
}

void remote_shards_unlock(UNUSED const bool *locked) {
  pthread_mutex_unlock(&shards.lock);
}

static int compare_ids(const void *a, const void *b) {
  return memcmp(a, b, sizeof(RemoteShardId));
}

bool remote_shard_open(RemoteShard *shard, Error *error) {
  if (!tsearch(shard, &shards.by_id, compare_ids))
    return FAIL_MEMORY(error);
  TAILQ_INSERT_TAIL(&shards.open, shard, link);
  return true;
}

RemoteShardList *remote_shards_open(void) {
  return &shards.open;
}

RemoteShard *remote_shard_find(Text id) {
  RemoteShardId key;
  Error malformed;
  RemoteShard **found =
      job_id_parse(id, &key, &malformed) ? tfind(&key, &shards.by_id, compare_ids) : NULL;
  return found && !*(*found)->running->item.task.stop ? *found : NULL;
}

static void trade_messages(RemoteShard *a, RemoteShard *b) {
  RemoteShard **node_of_a = tfind(a, &shards.by_id, compare_ids);
  RemoteShard **node_of_b = tfind(b, &shards.by_id, compare_ids);
  RemoteShardId id = a->id;
  uint64_t sequence = a->sequence;
  a->id = b->id;
  a->sequence = b->sequence;
  b->id = id;
  b->sequence = sequence;
  *node_of_a = b;
  *node_of_b = a;
}

RemoteShard *remote_shard_yield_to_small(RemoteShard *shard) {
  if (shard->small || shard->attempts.count || shard->times_passed == MOST_TIMES_PASSED)
    return shard;
  RemoteShard *other = NULL;
  TAILQ_FOREACH(other, &shards.open, link) {
    if (other->small && !other->attempts.count && !*other->running->item.task.stop) {
      shard->times_passed++;
      trade_messages(shard, other);
      return other;
    }
  }
  return shard;
}

void remote_shard_settle(RemoteShard *shard, ShardOutcome outcome, const Error *cause) {
  shard->outcome = outcome;
  if (cause)
    shard->cause = *cause;
  tdelete(shard, &shards.by_id, compare_ids);
  TAILQ_REMOVE(&shards.open, shard, link);
  TAILQ_INSERT_TAIL(&shards.settled, shard, link);
  shards.on_settled();
}

RemoteShard *remote_shards_take_settled(void) {
  RemoteShard *shard = TAILQ_FIRST(&shards.settled);
  if (shard)
    TAILQ_REMOVE(&shards.settled, shard, link);
  return shard;
}

// The limit is under a lease, so that a runner is silent by the time JetStream finds it so.
static bool is_at_work(const Attempt *attempt) {
  uint64_t silence_ms = milliseconds_since(attempt->heard_at);
  return attempt->state == ATTEMPT_RUNNING && silence_ms < shards.options->shard_lease * 3 / 4;
}

bool remote_shard_is_running(const RemoteShard *shard) {
  for (size_t i = 0; i < shard->attempts.count; i++)
    if (is_at_work(&shard->attempts.items[i]))
      return true;
  return false;
}

uint64_t remote_shard_last_news(const RemoteShard *shard) {
  uint64_t last = shard->published_at;
  for (size_t i = 0; i < shard->attempts.count; i++)
    last = larger(last, shard->attempts.items[i].heard_at);
  return last;
}

bool remote_shard_give_up_if_due(RemoteShard *shard) {
  size_t lost = 0;
  for (size_t i = 0; i < shard->attempts.count; i++)
    lost += shard->attempts.items[i].state != ATTEMPT_HANDED_BACK;
  if (lost < shards.options->max_shard_tries || remote_shard_is_running(shard))
    return false;
  Error cause;
  error_set(&cause, ERROR_CRASHED,
            "%zu %s lost while at the shard that holds this input, the limit (--max-shard-tries)",
            lost, lost == 1 ? "runner was" : "runners were");
  remote_shard_settle(shard, SHARD_GIVEN_UP, &cause);
  return true;
}

Attempt *attempt_begin(RemoteShard *shard, const char *runner, uint64_t slot, int *rows,
                       Error *error) {
  uint64_t now = clock_nanoseconds();
  Attempt attempt = {.slot = slot, .rows = *rows, .claimed_at = now, .heard_at = now};
  (void)snprintf(attempt.runner, sizeof attempt.runner, "%s", runner);
  if (!ARRAY_PUSH(&shard->attempts, attempt, error))
    return NULL;
  file_take(rows);
  metric_add(&retries, shard->attempts.count > 1);
  return &shard->attempts.items[shard->attempts.count - 1];
}

AttemptId attempt_id(const RemoteShard *shard, const Attempt *attempt) {
  AttemptId id;
  (void)snprintf(id.text, sizeof id.text, "%s-%zu", shard->id.text,
                 (size_t)(attempt - shard->attempts.items));
  return id;
}

Attempt *attempt_hear_of(Text id, RemoteShard **shard) {
  uint64_t number = 0;
  *shard = remote_shard_find(text_slice(id, 0, JOB_ID_LENGTH));
  if (!*shard || !text_to_unsigned(text_from(id, JOB_ID_LENGTH + 1), &number) ||
      number >= (*shard)->attempts.count)
    return NULL;
  Attempt *attempt = &(*shard)->attempts.items[number];
  attempt->heard_at = clock_nanoseconds();
  attempt->begun = true;
  return attempt->state == ATTEMPT_RUNNING ? attempt : NULL;
}
