#include "daemon/cluster/work_queue.h"

#include "analysis/base/clock.h"
#include "daemon/cluster/link.h"
#include "daemon/cluster/remote_shard.h"
#include "daemon/cluster/roster.h"
#include "daemon/metrics.h"

#include <pthread.h>

enum {
  AUDIT_NANOSECONDS = 250 * 1000 * 1000,
  REQUEST_WAIT_MS = 2000,
  UNCLAIMED_MS = 1000,
  MOST_PULLS = 1 << 20
};

static const char no_server[] = "the NATS server, which is away or refuses this daemon";
static const char no_stream[] = "JetStream, which takes no shards; the daemon's log has the cause";

static struct {
  const Options *options;
  pthread_t thread;
  sem_t wake;
  atomic_bool running;
  // Only the thread uses these.
  jsOptions request;
  int64_t consumer_made_at; // By the server's clock. 0 while the consumer is in doubt.
  uint64_t link_number;
  uint64_t audited_at;
  Error last_logged;
} feed;

METRIC(connected, METRIC_GAUGE, "irstatd_nats_up", "1 while JetStream takes shards");

void work_queue_wake(void) {
  if (feed.running)
    sem_post(&feed.wake);
}

// A stream that is there already is left as it is, so that an operator may give it replicas.
static bool make_stream(jsCtx *jetstream, Error *error) {
  LinkName subject = link_subject("shards.*");
  jsStreamConfig config;
  jsStreamConfig_Init(&config);
  config.Name = link_stream();
  config.Subjects = (const char *[]){subject.text};
  config.SubjectsLen = 1;
  config.Retention = js_WorkQueuePolicy;
  jsErrCode code = 0;
  natsStatus status = js_AddStream(NULL, jetstream, &config, &feed.request, &code);
  return code == JSStreamNameExistErr || link_check(status, "make the JetStream stream", error);
}

// This also gives a consumer that is there already the lease of this start.
static bool make_consumer(jsCtx *jetstream, Error *error) {
  LinkName subject = link_subject("shards.%s", link_versions().fingerprint);
  jsConsumerConfig config;
  jsConsumerConfig_Init(&config);
  config.Durable = link_versions().fingerprint;
  config.FilterSubject = subject.text;
  config.DeliverPolicy = js_DeliverAll;
  config.AckPolicy = js_AckExplicit;
  config.AckWait = (int64_t)feed.options->shard_lease * 1000000;
  config.MaxAckPending = -1; // The window of shards is the limit.
  config.MaxWaiting = MOST_PULLS;
  return link_check(js_AddConsumer(NULL, jetstream, link_stream(), &config, &feed.request, NULL),
                    "make the JetStream consumer", error);
}

// JetStream has the first go at a shard whose runner is silent. One that went to a runner as it
// was leaving was never claimed, and need not wait for a lease.
static uint64_t patience_ms(const RemoteShard *shard) {
  for (size_t i = 0; i < shard->attempts.count; i++)
    if (shard->attempts.items[i].state == ATTEMPT_RUNNING)
      return 2 * feed.options->shard_lease;
  return UNCLAIMED_MS;
}

// A shard is lost if JetStream is past its message and no runner speaks of it. To publish one too
// many is harmless: a claim on a shard that a runner is working on is stale.
static bool is_lost(const RemoteShard *shard, const jsConsumerInfo *consumer) {
  bool passed = consumer->NumPending == 0 || consumer->Delivered.Stream >= shard->sequence;
  uint64_t silence_ms = milliseconds_since(remote_shard_last_news(shard));
  return passed && silence_ms > patience_ms(shard);
}

// After an outage any message may be gone, and the runners' silence was not their fault.
static void review_shards(const jsConsumerInfo *consumer) {
  bool remade = consumer->Created != feed.consumer_made_at;
  feed.consumer_made_at = consumer->Created;
  REMOTE_SHARDS_LOCKED;
  for (RemoteShard *shard = TAILQ_FIRST(remote_shards_open()), *next = NULL; shard; shard = next) {
    next = TAILQ_NEXT(shard, link);
    if (remade || (is_lost(shard, consumer) && !remote_shard_give_up_if_due(shard)))
      shard->sequence = 0;
  }
}

static bool audit(jsCtx *jetstream, Error *error) {
  if (feed.consumer_made_at && clock_nanoseconds() - feed.audited_at < AUDIT_NANOSECONDS)
    return true;
  jsConsumerInfo *consumer = NULL;
  if ((!feed.consumer_made_at &&
       !(make_stream(jetstream, error) && make_consumer(jetstream, error))) ||
      !link_check(js_GetConsumerInfo(&consumer, jetstream, link_stream(),
                                     link_versions().fingerprint, &feed.request, NULL),
                  "look at the JetStream consumer", error))
    return false;
  review_shards(consumer);
  jsConsumerInfo_Destroy(consumer);
  feed.audited_at = clock_nanoseconds();
  return true;
}

static bool find_unpublished(RemoteShardId *id) {
  REMOTE_SHARDS_LOCKED;
  const RemoteShard *shard = NULL;
  TAILQ_FOREACH(shard, remote_shards_open(), link) {
    if (shard->sequence == 0 && !*shard->running->item.task.stop) {
      *id = shard->id;
      return true;
    }
  }
  return false;
}

static void note_published(RemoteShardId id, uint64_t sequence) {
  REMOTE_SHARDS_LOCKED;
  RemoteShard *shard = remote_shard_find(text_of(id.text));
  if (!shard)
    return;
  shard->sequence = sequence;
  shard->published_at = clock_nanoseconds();
}

static bool publish(jsCtx *jetstream, RemoteShardId id, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  Text bytes;
  jsPubAck *receipt = NULL;
  if (!wire_write(WIRE(&(QueuedShard){id.text}), &arena, &bytes, error) ||
      !link_check(js_Publish(&receipt, jetstream,
                             link_subject("shards.%s", link_versions().fingerprint).text,
                             bytes.data, (int)bytes.size,
                             &(jsPubOptions){.MaxWait = REQUEST_WAIT_MS}, NULL),
                  "publish a shard to JetStream", error))
    return false;
  note_published(id, receipt->Sequence);
  jsPubAck_Destroy(receipt);
  return true;
}

static bool serve(Error *error) {
  SCOPED(link_put) const Link *link = link_get(error);
  if (!link)
    return false;
  if (link->number != feed.link_number)
    feed.consumer_made_at = 0;
  feed.link_number = link->number;
  if (!audit(link->jetstream, error))
    return false;
  for (RemoteShardId id; feed.running && find_unpublished(&id);)
    if (!publish(link->jetstream, id, error))
      return false;
  return true;
}

// Returns the obstacle, if it met one.
static const char *make_round(void) {
  Error error;
  if (serve(&error)) {
    feed.last_logged = (Error){0};
    return NULL;
  }
  if (!link_is_up())
    return no_server;
  if (strcmp(error.message, feed.last_logged.message) != 0)
    log_warning("%s", error.message);
  feed.last_logged = error;
  return no_stream;
}

static void *run(UNUSED void *context) {
  for (; feed.running; link_pause(&feed.wake)) {
    const char *obstacle = make_round();
    roster_set_obstacle(obstacle);
    metric_set(&connected, !obstacle);
    if (obstacle)
      feed.consumer_made_at = 0;
  }
  return NULL;
}

bool work_queue_start(const Options *options, Error *error) {
  feed.options = options;
  roster_set_obstacle(link_is_up() ? NULL : no_server);
  jsOptions_Init(&feed.request);
  feed.request.Wait = REQUEST_WAIT_MS;
  if (sem_init(&feed.wake, 0, 0) != 0)
    return FAIL_SYSTEM(error, "cannot make a semaphore");
  feed.running = true;
  if (pthread_create(&feed.thread, NULL, run, NULL) == 0)
    return true;
  feed.running = false;
  return FAIL(error, ERROR_INTERNAL, "cannot start the thread that feeds JetStream");
}

void work_queue_stop(void) {
  if (!atomic_exchange(&feed.running, false))
    return;
  sem_post(&feed.wake);
  pthread_join(feed.thread, NULL);
}
