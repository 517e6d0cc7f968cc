// The process's connection to NATS, which a thread makes anew whenever it is lost, and the names
// that both roles use on it. Between link_open and link_close, any thread may call these.
#pragma once

#include "daemon/cluster/wire.h"
#include "daemon/options.h"

#include <nats/nats.h>
#include <semaphore.h>
#include <sys/queue.h>

typedef struct {
  char text[192];
} LinkName;

// It needs the catalogue. It fails for wrong settings, and if the server refuses them on this first
// try. After any other trouble, now or later, the server is tried for ever.
MUST_CHECK bool link_open(const Options *options, Error *error);
// Sends what is buffered, and waits for the listeners and libnats' threads. Destroy every other
// subscription and message first. It does nothing without link_open.
void link_close(void);
bool link_is_up(void);

typedef struct {
  natsConnection *connection;
  jsCtx *jetstream;
  uint64_t number; // Each new connection has the next.
} Link;

// SCOPED(link_put) const Link *link = link_get(error);
// The connection is not replaced until it is put back. It fails while the server is away.
MUST_CHECK const Link *link_get(Error *error);
void link_put(const Link **link);

typedef struct {
  Text details; // The part of its subject that the listener's ">" matched.
  Text bytes;
  Arena *arena; // It lasts until the reply is sent.
} LinkMessage;

// Each listener has a thread of libnats', on which `handle` may block. A failure is logged, and
// the sender gets no reply.
typedef struct LinkListener {
  LinkName subject;
  bool (*handle)(const LinkMessage *message, Text *reply, Error *error);
  natsSubscription *subscription;
  SLIST_ENTRY(LinkListener) next;
} LinkListener;

// It listens on this connection and every later one, so it must live until link_close.
void link_listen(LinkListener *listener);

// The most raw bytes to put in one message.
size_t link_chunk_size(void);
// irstat.CLUSTER. and then the formatted text.
LinkName link_subject(const char *format, ...) PRINTF_LIKE(1);
const char *link_stream(void);
// This build's. The fingerprint has 16 hexadecimal digits, and also names the consumer.
Versions link_versions(void);

// True for NATS_OK. Anything else is ERROR_UNAVAILABLE: "cannot ACTION: CAUSE".
MUST_CHECK bool link_check(natsStatus status, const char *action, Error *error);

// For SCOPED(link_release) natsMsg *message.
static inline void link_release(natsMsg **message) {
  natsMsg_Destroy(*message);
  *message = NULL;
}

static inline Text link_bytes(const natsMsg *message) {
  return (Text){natsMsg_GetData(message), (size_t)natsMsg_GetDataLength(message)};
}

// These fail at once while the server is away, so that nothing old is sent when it is back.
// `reply` is the subject to which any reply goes, or NULL.
MUST_CHECK bool link_publish(const char *subject, const char *reply, Text bytes, Error *error);
MUST_CHECK natsMsg *link_request(const char *subject, Text bytes, uint64_t timeout_ms,
                                 Error *error);

// The pause between two rounds of a thread that looks after NATS. A post to `wake` ends it early.
void link_pause(sem_t *wake);
