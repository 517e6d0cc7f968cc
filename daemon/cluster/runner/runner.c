#include "daemon/cluster/runner/runner.h"

#include "analysis/base/clock.h"
#include "config.h"
#include "daemon/cluster/runner/slot.h"
#include "daemon/exec/offload.h"
#include "daemon/jobs/catalogue.h"
#include "daemon/store/record.h"

#include <pthread.h>
#include <uv.h>

// What a runner sends without being asked: its hellos, and the progress of its attempts.
typedef struct {
  const char *runner;
  const char *host;
  Slot *slots;
  size_t slot_count;
  natsInbox *inbox;
  natsSubscription *replies;
  unsigned beats;
  LinkName coordinator; // The fingerprint in the last reply to a hello.
} Heartbeat;

enum { BEAT_MS = 250, BEATS_PER_HELLO = 4 };

static bool heartbeat_open(Heartbeat *heartbeat, Error *error) {
  if (!link_check(natsInbox_Create(&heartbeat->inbox), "make an inbox", error))
    return false;
  SCOPED(arena_free) Arena arena = {0};
  const char *subjects = arena_printf(&arena, error, "%s.>", heartbeat->inbox);
  return subjects &&
         link_check(natsConnection_SubscribeSync(&heartbeat->replies, link_connection(), subjects),
                    "subscribe to NATS", error);
}

static json_t *hello_of(const Heartbeat *heartbeat, size_t busy, bool leaving, Error *error) {
  SCOPED(json_release) json_t *hello = link_versions(error);
  bool built = hello && json_put(hello, "runner", json_string(heartbeat->runner), error) &&
               json_put(hello, "host", json_string(heartbeat->host), error) &&
               json_put(hello, "workers", json_integer((json_int_t)heartbeat->slot_count), error) &&
               json_put(hello, "busy", json_integer((json_int_t)busy), error) &&
               json_put(hello, "leaving", json_boolean(leaving), error);
  return built ? json_incref(hello) : NULL;
}

static bool say_hello(const Heartbeat *heartbeat, size_t busy, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  const char *inbox = arena_printf(&arena, error, "%s.hello", heartbeat->inbox);
  return inbox && link_publish_request(link_subject("hello").text, inbox,
                                       hello_of(heartbeat, busy, false, error), error);
}

static void note_coordinator(Heartbeat *heartbeat, const json_t *reply) {
  const char *theirs = json_string_at(reply, "fingerprint");
  LinkName *known = &heartbeat->coordinator;
  if (strncmp(theirs, known->text, sizeof known->text - 1) == 0)
    return;
  (void)snprintf(known->text, sizeof known->text, "%s", theirs);
  if (strcmp(theirs, link_fingerprint()) == 0)
    log_info("found the coordinator");
  else
    log_warning("this runner takes no shards, because its versions differ from the coordinator's: "
                "it has irstatd " PACKAGE_VERSION " with LLVM %s and analyses %s, and the "
                "coordinator has irstatd %s with LLVM %s and analyses %s",
                catalogue_llvm_version(), link_fingerprint(), json_string_at(reply, "release"),
                json_string_at(reply, "llvm_version"), theirs);
}

// Its subject is INBOX.hello or INBOX.NUMBER.ATTEMPT.
static void take_reply(Heartbeat *heartbeat, const natsMsg *message) {
  Error error;
  SCOPED(json_release) json_t *reply = link_decode(message, &error);
  Text rest = text_from(text_of(natsMsg_GetSubject(message)), strlen(heartbeat->inbox) + 1);
  Text first;
  uint64_t number = 0;
  if (!reply)
    log_debug("%s", error.message);
  else if (text_is(rest, "hello"))
    note_coordinator(heartbeat, reply);
  else if (json_is_true(json_object_get(reply, "stale")) && text_next(&rest, '.', &first) &&
           text_to_unsigned(first, &number) && number < heartbeat->slot_count)
    slot_drop(&heartbeat->slots[number], rest);
}

static void take_replies(Heartbeat *heartbeat) {
  uint64_t start = clock_nanoseconds();
  for (uint64_t waited = 0; waited < BEAT_MS; waited = milliseconds_since(start)) {
    SCOPED(link_release) natsMsg *message = NULL;
    natsStatus status =
        natsSubscription_NextMsg(&message, heartbeat->replies, (int64_t)(BEAT_MS - waited));
    if (status == NATS_OK)
      take_reply(heartbeat, message);
    else if (status != NATS_NO_RESPONDERS)
      return;
  }
}

// Sends one beat, and acts on the replies until the next is due.
static void heartbeat_beat(Heartbeat *heartbeat) {
  if (link_is_up()) {
    size_t busy = 0;
    for (size_t i = 0; i < heartbeat->slot_count; i++)
      busy += slot_beat(&heartbeat->slots[i], heartbeat->inbox);
    Error error;
    if (heartbeat->beats++ % BEATS_PER_HELLO == 0 && !say_hello(heartbeat, busy, &error))
      log_debug("%s", error.message);
  }
  take_replies(heartbeat);
}

static void heartbeat_close(Heartbeat *heartbeat) {
  Error error;
  if (heartbeat->replies &&
      !link_publish(link_subject("hello").text, hello_of(heartbeat, 0, true, &error), &error))
    log_debug("%s", error.message);
  natsSubscription_Destroy(heartbeat->replies);
  natsInbox_Destroy(heartbeat->inbox);
}

// A pull that the server has forgotten costs this long, and so does stopping.
enum { PULL_MS = 500, PAUSE_MS = 200, LOOKUP_MS = 2000 };

// Free workers take turns to pull, because a consumer lets only so many pulls wait.
static pthread_mutex_t pulling = PTHREAD_MUTEX_INITIALIZER;
static natsSubscription *subscription;
static bool said_waiting;

// It only binds to the coordinator's consumer, and goes on working when that is made anew.
static bool subscribe(Error *error) {
  jsOptions patience = {.Wait = LOOKUP_MS};
  jsSubOptions binding = {.Stream = link_stream(), .Consumer = link_fingerprint()};
  return link_check(js_PullSubscribe(&subscription, link_jetstream(),
                                     link_subject("shards.%s", link_fingerprint()).text,
                                     link_fingerprint(), &patience, &binding, NULL),
                    "find the queue of shards", error);
}

static bool is_ready(void) {
  Error error;
  if (!link_is_up())
    return false;
  if (subscription || subscribe(&error))
    return true;
  if (!said_waiting)
    log_info("waiting for a coordinator with this runner's versions (%s)", error.message);
  said_waiting = true;
  return false;
}

static natsMsg *pull(void) {
  natsMsgList list = {0};
  natsMsg *queue_message = NULL;
  natsStatus status = is_ready() ? natsSubscription_Fetch(&list, subscription, 1, PULL_MS, NULL)
                                 : NATS_NOT_YET_CONNECTED;
  if (status == NATS_OK && list.Count > 0) {
    queue_message = list.Msgs[0];
    list.Msgs[0] = NULL;
  } else if (status != NATS_TIMEOUT) {
    uv_sleep(PAUSE_MS);
  }
  natsMsgList_Destroy(&list);
  return queue_message;
}

// Waits for a shard, and so for the server, the stream and the consumer. NULL once `stopping`.
static natsMsg *next_queued_shard(const atomic_bool *stopping) {
  natsMsg *queue_message = NULL;
  pthread_mutex_lock(&pulling);
  while (!queue_message && !*stopping && !link_is_refused())
    queue_message = pull();
  pthread_mutex_unlock(&pulling);
  return queue_message;
}

// After trouble of its own a worker rests, so that other runners get the shard.
enum { REST_MS = 5000, REST_STEP_MS = 100 };

static struct {
  const char *id;
  char host[UV_MAXHOSTNAMESIZE];
  Heartbeat heartbeat;
  Offload beating;
  Offload *slot_items;
  _Atomic size_t working;
  atomic_bool stopping;
  void (*on_end)(void);
  Arena arena;
} runner;

const char *runner_id(void) {
  return runner.id;
}

static void work(void *slot) {
  for (natsMsg *queue_message = NULL; (queue_message = next_queued_shard(&runner.stopping));) {
    Error error;
    if (slot_run(slot, queue_message, &error))
      continue;
    log_warning("cannot run a shard: %s", error.message);
    for (int rested = 0; rested < REST_MS && !runner.stopping; rested += REST_STEP_MS)
      uv_sleep(REST_STEP_MS);
  }
}

static void on_work_ended(UNUSED void *slot) {
  runner.working--;
}

static void beat(UNUSED void *context) {
  while (runner.working > 0 && !link_is_refused())
    heartbeat_beat(&runner.heartbeat);
}

static void on_beating_ended(UNUSED void *context) {
  runner.on_end();
}

// Process ids repeat between containers of one name, and between restarts.
static bool choose_id(Error *error) {
  JobId random;
  size_t size = sizeof runner.host;
  if (uv_os_gethostname(runner.host, &size) != 0)
    return FAIL(error, ERROR_INTERNAL, "cannot read the host's name");
  return job_id_generate(&random, error) &&
         (runner.id = arena_printf(&runner.arena, error, "%.40s-%s", runner.host,
                                   random.text + strlen(random.text) - 8));
}

bool runner_start(const Options *options, void (*on_end)(void), Error *error) {
  size_t count = options->workers;
  Slot *slots = ARENA_NEW(&runner.arena, Slot, count, error);
  runner.slot_items = ARENA_NEW(&runner.arena, Offload, count, error);
  if (!slots || !runner.slot_items || !choose_id(error) || !link_open(options, NULL, error))
    return false;
  for (unsigned i = 0; i < count; i++)
    slots[i] = (Slot){.options = options,
                      .runner = runner.id,
                      .stopping = &runner.stopping,
                      .number = i,
                      .lock = PTHREAD_MUTEX_INITIALIZER};
  runner.heartbeat =
      (Heartbeat){.runner = runner.id, .host = runner.host, .slots = slots, .slot_count = count};
  if (!heartbeat_open(&runner.heartbeat, error))
    return false;
  runner.on_end = on_end;
  runner.working = count;
  offload(&runner.beating, LANE_TASK, beat, on_beating_ended, NULL);
  for (size_t i = 0; i < count; i++)
    offload(&runner.slot_items[i], LANE_TASK, work, on_work_ended, &slots[i]);
  return true;
}

void runner_stop(void) {
  runner.stopping = true;
  for (size_t i = 0; i < runner.heartbeat.slot_count; i++)
    runner.heartbeat.slots[i].stop = true;
}

bool runner_close(void) {
  bool refused = link_is_refused();
  heartbeat_close(&runner.heartbeat);
  natsSubscription_Destroy(subscription);
  link_close();
  arena_free(&runner.arena);
  return !refused;
}
