#include "daemon/cluster/link.h"

#include "config.h"
#include "daemon/jobs/catalogue.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <unistd.h>
#include <xxhash.h>

enum {
  RECONNECT_WAIT_MS = 250,
  PING_INTERVAL_MS = 2000, // A cut cable closes no socket; only unanswered pings show it.
  MOST_PINGS_OUT = 4,
  WRITE_DEADLINE_MS = 10000,
  CLOSE_WAIT_MS = 2000,
  LARGEST_CHUNK = 512 * KIB
};

// Raise this when the messages about shards change. It goes into the fingerprint, so that a runner
// with other messages is shown as not compatible, and gets no shards.
enum { SHARD_MESSAGES = 2 };

static struct {
  const char *cluster;
  LinkName stream;
  LinkName fingerprint;
  void (*on_connect)(void);
  natsOptions *settings;
  natsConnection *connection;
  jsCtx *jetstream;
  atomic_bool open;
} nats;

natsConnection *link_connection(void) {
  return nats.connection;
}

jsCtx *link_jetstream(void) {
  return nats.jetstream;
}

bool link_is_up(void) {
  return natsConnection_Status(nats.connection) == NATS_CONN_STATUS_CONNECTED;
}

bool link_is_refused(void) {
  return nats.open && natsConnection_IsClosed(nats.connection);
}

size_t link_chunk_size(void) {
  int64_t most = natsConnection_GetMaxPayload(nats.connection);
  return most > 0 ? smaller((uint64_t)most, LARGEST_CHUNK) : LARGEST_CHUNK;
}

LinkName link_subject(const char *format, ...) {
  LinkName name;
  int used = snprintf(name.text, sizeof name.text, "irstat.%s.", nats.cluster);
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(name.text + used, sizeof name.text - (size_t)used, format, arguments);
  va_end(arguments);
  return name;
}

const char *link_stream(void) {
  return nats.stream.text;
}

const char *link_fingerprint(void) {
  return nats.fingerprint.text;
}

json_t *link_versions(Error *error) {
  return json_build(error, "{s:s, s:s, s:s}", "fingerprint", link_fingerprint(), "release",
                    PACKAGE_VERSION, "llvm_version", catalogue_llvm_version());
}

bool link_check(natsStatus status, const char *action, Error *error) {
  if (status == NATS_OK)
    return true;
  natsStatus last = NATS_OK;
  const char *detail = nats_GetLastError(&last);
  // The detail begins with a place in libnats' source. An invalid URL's would show its password.
  const char *cause = detail && last == status ? strstr(detail, "): ") : NULL;
  return FAIL(error, ERROR_UNAVAILABLE, "cannot %s: %s", action,
              cause && !strchr(cause, '@') ? cause + strlen("): ") : natsStatus_GetText(status));
}

bool link_encode(json_t *document, Arena *arena, Text *bytes, Error *error) {
  SCOPED(json_release) json_t *owned = document;
  const char *text = owned && json_put(owned, "version", json_integer(LINK_VERSION), error)
                         ? json_print(owned, arena, error)
                         : NULL;
  *bytes = text_of(text ? text : "");
  return text != NULL;
}

json_t *link_decode(const natsMsg *message, Error *error) {
  json_t *document = json_parse(link_bytes(message), error);
  if (!document || json_integer_at(document, "version") == LINK_VERSION)
    return document;
  json_decref(document);
  FAIL(error, ERROR_UNSUPPORTED_VERSION, "a message on NATS is not of version %d", LINK_VERSION);
  return NULL;
}

static bool check_up(Error *error) {
  return link_is_up() || FAIL(error, ERROR_UNAVAILABLE, "the NATS server cannot be reached");
}

bool link_publish_request(const char *subject, const char *reply, json_t *document, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  SCOPED(link_release) natsMsg *message = NULL;
  Text bytes;
  return link_encode(document, &arena, &bytes, error) && check_up(error) &&
         link_check(natsMsg_Create(&message, subject, reply, bytes.data, (int)bytes.size),
                    "make a message", error) &&
         link_check(natsConnection_PublishMsg(nats.connection, message), "publish to NATS", error);
}

bool link_publish(const char *subject, json_t *document, Error *error) {
  return link_publish_request(subject, NULL, document, error);
}

natsMsg *link_request(const char *subject, Text bytes, uint64_t timeout_ms, Error *error) {
  natsMsg *reply = NULL;
  bool answered = check_up(error) &&
                  link_check(natsConnection_Request(&reply, nats.connection, subject, bytes.data,
                                                    (int)bytes.size, (int64_t)timeout_ms),
                             "get a reply through NATS", error);
  return answered ? reply : NULL;
}

static void on_connected(UNUSED natsConnection *connection, UNUSED void *context) {
  log_info("connected to NATS");
  if (nats.open && nats.on_connect)
    nats.on_connect();
}

static void on_disconnected(natsConnection *connection, UNUSED void *context) {
  if (nats.open && !natsConnection_IsClosed(connection))
    log_warning("lost the connection to NATS; trying again");
}

static void on_closed(UNUSED natsConnection *connection, UNUSED void *context) {
  if (nats.open)
    log_error("the NATS server has ended the connection for good; check the credentials "
              "and the client certificate");
}

static void on_trouble(UNUSED natsConnection *connection, UNUSED natsSubscription *subscription,
                       natsStatus status, UNUSED void *context) {
  log_warning("NATS reports: %s", natsStatus_GetText(status));
}

// Sending at once saves a millisecond a message, but blocks, which a coordinator's loop may not.
static bool set_behaviour(natsOptions *settings, bool is_runner, Error *error) {
  bool set = natsOptions_SetName(settings, is_runner ? "irstatd runner" : "irstatd") == NATS_OK &&
             natsOptions_SetSendAsap(settings, is_runner) == NATS_OK &&
             natsOptions_SetMaxReconnect(settings, -1) == NATS_OK &&
             natsOptions_SetReconnectWait(settings, RECONNECT_WAIT_MS) == NATS_OK &&
             natsOptions_SetPingInterval(settings, PING_INTERVAL_MS) == NATS_OK &&
             natsOptions_SetMaxPingsOut(settings, MOST_PINGS_OUT) == NATS_OK &&
             natsOptions_SetWriteDeadline(settings, WRITE_DEADLINE_MS) == NATS_OK &&
             natsOptions_SetFailRequestsOnDisconnect(settings, true) == NATS_OK &&
             natsOptions_SetDisconnectedCB(settings, on_disconnected, NULL) == NATS_OK &&
             natsOptions_SetReconnectedCB(settings, on_connected, NULL) == NATS_OK &&
             natsOptions_SetClosedCB(settings, on_closed, NULL) == NATS_OK &&
             natsOptions_SetErrorHandler(settings, on_trouble, NULL) == NATS_OK;
  return set || FAIL(error, ERROR_INTERNAL, "cannot set up libnats");
}

// libnats gives no cause for a file that it cannot open.
static bool check_readable(const char *setting, const char *path, Error *error) {
  return !path || access(path, R_OK) == 0 || FAIL_SYSTEM(error, "%s: %s", setting, path);
}

static bool set_security(natsOptions *settings, const Options *options, Error *error) {
  const char *credentials = options->nats_credentials;
  if (!check_readable("nats-credentials", credentials, error) ||
      !check_readable("nats-ca", options->nats_ca, error) ||
      !check_readable("nats-cert", options->nats_cert, error) ||
      !check_readable("nats-key", options->nats_key, error))
    return false;
  bool secure = options->nats_ca || options->nats_cert ||
                text_starts_with(text_of(options->nats), TEXT("tls://"));
  return (!credentials ||
          link_check(natsOptions_SetUserCredentialsFromFiles(settings, credentials, NULL),
                     "use --nats-credentials", error)) &&
         (!secure || link_check(natsOptions_SetSecure(settings, true), "use TLS", error)) &&
         (!options->nats_ca ||
          link_check(natsOptions_LoadCATrustedCertificates(settings, options->nats_ca),
                     "use --nats-ca", error)) &&
         (!options->nats_cert || link_check(natsOptions_LoadCertificatesChain(
                                                settings, options->nats_cert, options->nats_key),
                                            "use --nats-cert and --nats-key", error));
}

// Retries hide the cause of a failure, so the first try is made without them.
static bool connect_or_keep_trying(Error *error) {
  natsStatus status = natsConnection_Connect(&nats.connection, nats.settings);
  if (status == NATS_OK)
    return true;
  if (status == NATS_PROTOCOL_ERROR)
    return link_check(status, "greet the NATS server, which may want --nats-cert and --nats-key",
                      error);
  if (status != NATS_NO_SERVER && status != NATS_TIMEOUT && status != NATS_IO_ERROR &&
      status != NATS_SYS_ERROR && status != NATS_CONNECTION_CLOSED)
    return link_check(status, "connect to NATS", error);
  log_warning("waiting for the NATS server: %s", natsStatus_GetText(status));
  status = natsOptions_SetRetryOnFailedConnect(nats.settings, true, on_connected, NULL);
  if (status == NATS_OK)
    status = natsConnection_Connect(&nats.connection, nats.settings);
  return status == NATS_NOT_YET_CONNECTED || link_check(status, "connect to NATS", error);
}

bool link_open(const Options *options, void (*on_connect)(void), Error *error) {
  nats.cluster = options->cluster;
  nats.on_connect = on_connect;
  (void)snprintf(nats.stream.text, sizeof nats.stream.text, "IRSTAT_%s", options->cluster);
  (void)snprintf(
      nats.fingerprint.text, sizeof nats.fingerprint.text, "%016" PRIx64,
      XXH3_64bits_withSeed(catalogue_maker(), strlen(catalogue_maker()), SHARD_MESSAGES));
  if (!link_check(natsOptions_Create(&nats.settings), "set up libnats", error) ||
      !link_check(natsOptions_SetURL(nats.settings, options->nats), "use --nats", error) ||
      !set_behaviour(nats.settings, options->runner, error) ||
      !set_security(nats.settings, options, error) || !connect_or_keep_trying(error) ||
      !link_check(natsConnection_JetStream(&nats.jetstream, nats.connection, NULL), "use JetStream",
                  error))
    return false;
  nats.open = true;
  if (link_is_up())
    on_connected(nats.connection, NULL);
  return true;
}

void link_close(void) {
  if (!nats.settings)
    return;
  nats.open = false;
  if (link_is_up())
    (void)natsConnection_FlushTimeout(nats.connection, CLOSE_WAIT_MS);
  jsCtx_Destroy(nats.jetstream);
  natsConnection_Destroy(nats.connection);
  natsOptions_Destroy(nats.settings);
  nats.jetstream = NULL;
  nats.connection = NULL;
  nats.settings = NULL;
  (void)nats_CloseAndWait(CLOSE_WAIT_MS);
}
