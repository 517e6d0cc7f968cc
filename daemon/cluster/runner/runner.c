#include "daemon/cluster/runner/runner.h"

#include "daemon/cluster/runner/slot.h"
#include "daemon/exec/offload.h"
#include "daemon/jobs/catalogue.h"
#include "daemon/store/record.h"

#include <pthread.h>
#include <uv.h>

static struct {
  const char *id;
  char host[UV_MAXHOSTNAMESIZE];
  Slot *slots;
  size_t slot_count;
  natsInbox *inbox; // Replies to the heartbeat come to INBOX.hello and INBOX.NUMBER.ATTEMPT.
  LinkListener replies;
  LinkName coordinator; // The fingerprint in the last reply to a hello.
  Offload beating;
  Offload *slot_items;
  _Atomic size_t working;
  atomic_bool stopping;
  void (*on_end)(void);
  Arena arena;
} runner;

enum { BEAT_MS = 250, BEATS_PER_HELLO = 4 };

static void say_hello(size_t busy, bool leaving) {
  SCOPED(arena_free) Arena arena = {0};
  Error error;
  Hello hello = {link_versions(), runner.id, runner.host, runner.slot_count, busy, leaving};
  const char *inbox = arena_printf(&arena, &error, "%s.hello", runner.inbox);
  Text bytes;
  if (!inbox || !wire_write(WIRE(&hello), &arena, &bytes, &error) ||
      !link_publish(link_subject("hello").text, inbox, bytes, &error))
    log_debug("%s", error.message);
}

static bool note_coordinator(const LinkMessage *message, Error *error) {
  Versions ours = link_versions();
  Versions theirs;
  if (!wire_read(message->bytes, message->arena, WIRE(&theirs), error))
    return false;
  LinkName *known = &runner.coordinator;
  if (strncmp(theirs.fingerprint, known->text, sizeof known->text - 1) == 0)
    return true;
  (void)snprintf(known->text, sizeof known->text, "%s", theirs.fingerprint);
  if (strcmp(theirs.fingerprint, ours.fingerprint) == 0)
    log_info("found the coordinator");
  else
    log_warning("this runner takes no shards, because its versions differ from the coordinator's: "
                "it has irstatd %s with LLVM %s and analyses %s, and the coordinator has irstatd "
                "%s with LLVM %s and analyses %s",
                ours.release, ours.llvm_version, ours.fingerprint, theirs.release,
                theirs.llvm_version, theirs.fingerprint);
  return true;
}

static bool take_reply(const LinkMessage *message, UNUSED Text *reply, Error *error) {
  Text rest = message->details;
  if (text_is(rest, "hello"))
    return note_coordinator(message, error);
  Receipt receipt;
  Text first;
  uint64_t number = 0;
  if (!wire_read(message->bytes, message->arena, WIRE(&receipt), error))
    return false;
  if (receipt.stale && text_next(&rest, '.', &first) && text_to_unsigned(first, &number) &&
      number < runner.slot_count)
    slot_drop(&runner.slots[number], rest);
  return true;
}

// The heartbeat is what a runner sends unasked: its hellos, and the progress of its attempts.
static void beat(UNUSED void *context) {
  for (unsigned beats = 0; runner.working > 0; uv_sleep(BEAT_MS)) {
    if (!link_is_up())
      continue;
    size_t busy = 0;
    for (size_t i = 0; i < runner.slot_count; i++)
      busy += slot_beat(&runner.slots[i], runner.inbox);
    if (beats++ % BEATS_PER_HELLO == 0)
      say_hello(busy, false);
  }
  say_hello(0, true);
}

// A pull that the server has forgotten costs this long, and so does stopping.
enum { PULL_MS = 500, PAUSE_MS = 200, LOOKUP_MS = 2000 };

// Free workers pull one at a time, because a consumer lets only so many pulls wait.
static struct {
  pthread_mutex_t lock;
  natsSubscription *subscription;
  uint64_t link_number; // Of the connection that the subscription is on.
  bool said_waiting;
} queue = {.lock = PTHREAD_MUTEX_INITIALIZER};

// It only binds to the coordinator's consumer, and goes on working when that is made anew.
static bool subscribe(const Link *link) {
  if (queue.subscription && queue.link_number == link->number)
    return true;
  natsSubscription_Destroy(queue.subscription);
  queue.subscription = NULL;
  queue.link_number = link->number;
  const char *fingerprint = link_versions().fingerprint;
  jsOptions patience = {.Wait = LOOKUP_MS};
  jsSubOptions binding = {.Stream = link_stream(), .Consumer = fingerprint};
  Error error;
  if (link_check(js_PullSubscribe(&queue.subscription, link->jetstream,
                                  link_subject("shards.%s", fingerprint).text, fingerprint,
                                  &patience, &binding, NULL),
                 "find the queue of shards", &error))
    return true;
  if (!queue.said_waiting)
    log_info("waiting for a coordinator with this runner's versions (%s)", error.message);
  queue.said_waiting = true;
  return false;
}

static natsStatus fetch(natsMsgList *list) {
  Error away;
  SCOPED(link_put) const Link *link = link_get(&away);
  return link && subscribe(link)
             ? natsSubscription_Fetch(list, queue.subscription, 1, PULL_MS, NULL)
             : NATS_NOT_YET_CONNECTED;
}

static natsMsg *pull(void) {
  natsMsgList list = {0};
  natsMsg *queue_message = NULL;
  natsStatus status = fetch(&list);
  if (status == NATS_OK && list.Count > 0) {
    queue_message = list.Msgs[0];
    list.Msgs[0] = NULL;
  } else if (status != NATS_TIMEOUT) {
    uv_sleep(PAUSE_MS);
  }
  natsMsgList_Destroy(&list);
  return queue_message;
}

// Waits for a shard, and so for the server, the stream and the consumer. NULL on stopping.
static natsMsg *next_queued_shard(void) {
  natsMsg *queue_message = NULL;
  pthread_mutex_lock(&queue.lock);
  while (!queue_message && !runner.stopping)
    queue_message = pull();
  pthread_mutex_unlock(&queue.lock);
  return queue_message;
}

// After trouble of its own a worker rests, so that other runners get the shard.
enum { REST_MS = 5000, REST_STEP_MS = 100 };

const char *runner_id(void) {
  return runner.id;
}

static void work(void *slot) {
  for (natsMsg *queue_message = NULL; (queue_message = next_queued_shard());) {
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
  if (!slots || !runner.slot_items || !choose_id(error) || !link_open(options, error) ||
      !link_check(natsInbox_Create(&runner.inbox), "make an inbox", error))
    return false;
  for (unsigned i = 0; i < count; i++)
    slots[i] = (Slot){.options = options,
                      .runner = runner.id,
                      .stopping = &runner.stopping,
                      .number = i,
                      .lock = PTHREAD_MUTEX_INITIALIZER};
  runner.slots = slots;
  runner.slot_count = count;
  runner.replies.handle = take_reply;
  (void)snprintf(runner.replies.subject.text, sizeof(LinkName), "%s.>", runner.inbox);
  link_listen(&runner.replies);
  runner.on_end = on_end;
  runner.working = count;
  offload(&runner.beating, LANE_TASK, beat, on_beating_ended, NULL);
  for (size_t i = 0; i < count; i++)
    offload(&runner.slot_items[i], LANE_TASK, work, on_work_ended, &slots[i]);
  return true;
}

void runner_stop(void) {
  runner.stopping = true;
  for (size_t i = 0; i < runner.slot_count; i++)
    runner.slots[i].stop = true;
}

void runner_close(void) {
  natsSubscription_Destroy(queue.subscription);
  natsInbox_Destroy(runner.inbox);
  link_close();
  arena_free(&runner.arena);
}
