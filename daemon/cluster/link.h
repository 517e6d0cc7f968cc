// The process's one connection to NATS, and the names and messages that both roles use on it.
// Between link_open and link_close, any thread may call these.
#pragma once

#include "analysis/base/json.h"
#include "daemon/options.h"

#include <nats/nats.h>

enum { LINK_VERSION = 1 };

typedef struct {
  char text[192];
} LinkName;

// It needs the catalogue. Wrong settings and a server that refuses them are failures; a server that
// is away, now or later, is tried for ever. The optional `on_connect` runs after each connection,
// the first too, on this thread or one of libnats'. Subscriptions last through reconnections.
MUST_CHECK bool link_open(const Options *options, void (*on_connect)(void), Error *error);
// Sends what is buffered and waits for libnats' threads, so destroy every subscription and message
// first. It does nothing without link_open.
void link_close(void);

natsConnection *link_connection(void);
jsCtx *link_jetstream(void);
bool link_is_up(void);
// The server has turned the credentials down on reconnecting, and libnats tries no more.
bool link_is_refused(void);
// The most raw bytes to put in one message.
size_t link_chunk_size(void);

// irstat.CLUSTER. and then the formatted text.
LinkName link_subject(const char *format, ...) PRINTF_LIKE(1);
const char *link_stream(void);
// The catalogue's, as 16 hexadecimal digits. It also names the consumer.
const char *link_fingerprint(void);
// {"fingerprint", "release", "llvm_version"}
MUST_CHECK json_t *link_versions(Error *error);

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

// Adds the version. It takes over `document`, which may be the NULL of a failure.
MUST_CHECK bool link_encode(json_t *document, Arena *arena, Text *bytes, Error *error);
// Another version is ERROR_UNSUPPORTED_VERSION.
MUST_CHECK json_t *link_decode(const natsMsg *message, Error *error);

// These fail at once while the server is away, so that nothing old is sent when it is back.
// link_publish takes over `document`, which may be the NULL of a failure, and does not block.
MUST_CHECK bool link_publish(const char *subject, json_t *document, Error *error);
// The same, and any reply is sent to the subject `reply`.
MUST_CHECK bool link_publish_request(const char *subject, const char *reply, json_t *document,
                                     Error *error);
MUST_CHECK natsMsg *link_request(const char *subject, Text bytes, uint64_t timeout_ms,
                                 Error *error);
