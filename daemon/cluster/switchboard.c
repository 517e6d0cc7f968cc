#include "daemon/cluster/switchboard.h"

#include "daemon/cluster/link.h"
#include "daemon/cluster/questions.h"

#include <pthread.h>
#include <stdatomic.h>

// libnats gives each subscription a thread, so a large shard's rows hold up no one's progress.
typedef struct {
  const char *name;
  Service *service;
  bool raw; // The body is bytes, and the subject goes on with the details.
  natsSubscription *subscription;
} Line;

static Line lines[] = {{"hello", .service = serve_hello},   {"claim", .service = serve_claim},
                       {"parcel", .service = serve_parcel}, {"progress", .service = serve_progress},
                       {"rows", serve_rows, .raw = true},   {"done", .service = serve_done},
                       {"leave", .service = serve_leave}};

static struct {
  const Options *options;
  pthread_rwlock_t in_use; // Each reply holds it for reading.
  atomic_bool open;
} switchboard = {.in_use = PTHREAD_RWLOCK_INITIALIZER};

static bool serve(const Line *line, natsConnection *connection, const natsMsg *message,
                  Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  SCOPED(json_release) json_t *document = NULL;
  if (!line->raw && !(document = link_decode(message, error)))
    return false;
  size_t prefix = strlen(link_subject("%s.", line->name).text);
  Question question = {.options = switchboard.options,
                       .document = document,
                       .subject = text_from(text_of(natsMsg_GetSubject(message)), prefix),
                       .bytes = link_bytes(message),
                       .arena = &arena};
  Text reply;
  const char *inbox = natsMsg_GetReply(message);
  return line->service(&question, &reply, error) &&
         (!inbox || !*inbox ||
          link_check(natsConnection_Publish(connection, inbox, reply.data, (int)reply.size),
                     "send the reply", error));
}

static void on_request(natsConnection *connection, UNUSED natsSubscription *subscription,
                       natsMsg *request, void *context) {
  SCOPED(link_release) natsMsg *message = request;
  const Line *line = context;
  Error error;
  pthread_rwlock_rdlock(&switchboard.in_use);
  if (switchboard.open && !serve(line, connection, message, &error))
    log_warning("a runner's %s request got no reply: %s", line->name, error.message);
  pthread_rwlock_unlock(&switchboard.in_use);
}

bool switchboard_open(const Options *options, Error *error) {
  switchboard.options = options;
  switchboard.open = true;
  for (Line *line = lines; line < lines + COUNT_OF(lines); line++) {
    LinkName subject = link_subject("%s%s", line->name, line->raw ? ".>" : "");
    if (!link_check(natsConnection_Subscribe(&line->subscription, link_connection(), subject.text,
                                             on_request, line),
                    "subscribe to the runners' requests", error))
      return false;
  }
  return true;
}

void switchboard_close(void) {
  switchboard.open = false;
  pthread_rwlock_wrlock(&switchboard.in_use);
  pthread_rwlock_unlock(&switchboard.in_use);
  for (Line *line = lines; line < lines + COUNT_OF(lines); line++) {
    natsSubscription_Destroy(line->subscription);
    line->subscription = NULL;
  }
}
