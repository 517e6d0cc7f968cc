#include "daemon/cluster/runner/heartbeat.h"

#include "analysis/base/clock.h"
#include "config.h"
#include "daemon/jobs/catalogue.h"

enum { BEAT_MS = 250, BEATS_PER_HELLO = 4 };

bool heartbeat_open(Heartbeat *heartbeat, Error *error) {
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

void heartbeat_beat(Heartbeat *heartbeat) {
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

void heartbeat_close(Heartbeat *heartbeat) {
  Error error;
  if (heartbeat->replies &&
      !link_publish(link_subject("hello").text, hello_of(heartbeat, 0, true, &error), &error))
    log_debug("%s", error.message);
  natsSubscription_Destroy(heartbeat->replies);
  natsInbox_Destroy(heartbeat->inbox);
}
