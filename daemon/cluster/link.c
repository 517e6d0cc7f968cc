#include "daemon/cluster/link.h"

#include "analysis/base/clock.h"
#include "config.h"
#include "daemon/jobs/catalogue.h"

#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

enum {
  PAUSE_NANOSECONDS = 250 * 1000 * 1000,
  CONNECT_SECONDS = 3,
  PING_INTERVAL_MS = 2000, // A cut cable closes no socket; only unanswered pings show it.
  MOST_PINGS_OUT = 4,
  WRITE_DEADLINE_MS = 10000,
  CLOSE_WAIT_MS = 2000,
  LARGEST_CHUNK = 512 * KIB
};

static struct {
  const char *cluster;
  LinkName stream;
  LinkName fingerprint;
  natsOptions *settings;
  _Atomic size_t chunk_size;
  pthread_t keeper; // The thread that reconnects. It runs while `open` is true.
  sem_t wake;
  atomic_bool open;
  pthread_rwlock_t lock; // Users of `current` hold it for reading. It also guards `listeners`.
  Link current;
  SLIST_HEAD(, LinkListener) listeners;
} nats = {.lock = PTHREAD_RWLOCK_INITIALIZER};

const Link *link_get(Error *error) {
  if (nats.open && pthread_rwlock_rdlock(&nats.lock) == 0) {
    if (natsConnection_Status(nats.current.connection) == NATS_CONN_STATUS_CONNECTED)
      return &nats.current;
    pthread_rwlock_unlock(&nats.lock);
  }
  FAIL(error, ERROR_UNAVAILABLE, "the NATS server cannot be reached");
  return NULL;
}

void link_put(const Link **link) {
  if (*link)
    pthread_rwlock_unlock(&nats.lock);
}

bool link_is_up(void) {
  Error away;
  SCOPED(link_put) const Link *link = link_get(&away);
  return link != NULL;
}

size_t link_chunk_size(void) {
  return nats.chunk_size;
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

Versions link_versions(void) {
  return (Versions){nats.fingerprint.text, PACKAGE_VERSION, catalogue_llvm_version()};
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

bool link_publish(const char *subject, const char *reply, Text bytes, Error *error) {
  SCOPED(link_put) const Link *link = link_get(error);
  SCOPED(link_release) natsMsg *message = NULL;
  return link &&
         link_check(natsMsg_Create(&message, subject, reply, bytes.data, (int)bytes.size),
                    "make a message", error) &&
         link_check(natsConnection_PublishMsg(link->connection, message), "publish to NATS", error);
}

natsMsg *link_request(const char *subject, Text bytes, uint64_t timeout_ms, Error *error) {
  SCOPED(link_put) const Link *link = link_get(error);
  natsMsg *reply = NULL;
  return link && link_check(natsConnection_Request(&reply, link->connection, subject, bytes.data,
                                                   (int)bytes.size, (int64_t)timeout_ms),
                            "get a reply through NATS", error)
             ? reply
             : NULL;
}

void link_pause(sem_t *wake) {
  uint64_t until = clock_nanoseconds() + PAUSE_NANOSECONDS;
  struct timespec deadline = {(time_t)(until / 1000000000), (long)(until % 1000000000)};
  (void)sem_clockwait(wake, CLOCK_MONOTONIC, &deadline);
  while (sem_trywait(wake) == 0) {
  }
}

static void on_message(natsConnection *connection, UNUSED natsSubscription *subscription,
                       natsMsg *received, void *context) {
  SCOPED(link_release) natsMsg *owned = received;
  const LinkListener *listener = context;
  Error error;
  SCOPED(link_put) const Link *link = link_get(&error);
  if (!link || link->connection != connection || natsMsg_IsNoResponders(owned))
    return;
  SCOPED(arena_free) Arena arena = {0};
  size_t prefix = strcspn(listener->subject.text, ">");
  LinkMessage message = {text_from(text_of(natsMsg_GetSubject(owned)), prefix), link_bytes(owned),
                         &arena};
  Text reply = TEXT("");
  const char *inbox = natsMsg_GetReply(owned);
  if (!listener->handle(&message, &reply, &error) ||
      (inbox && *inbox && !link_publish(inbox, NULL, reply, &error)))
    log_warning("cannot serve a message on %s: %s", listener->subject.text, error.message);
}

// A connection on which a listener is deaf is closed, so that the keeper makes another.
static void subscribe(LinkListener *listener) {
  natsConnection *connection = nats.current.connection;
  listener->subscription = NULL;
  if (connection &&
      natsConnection_Subscribe(&listener->subscription, connection, listener->subject.text,
                               on_message, listener) != NATS_OK)
    natsConnection_Close(connection);
}

void link_listen(LinkListener *listener) {
  pthread_rwlock_wrlock(&nats.lock);
  SLIST_INSERT_HEAD(&nats.listeners, listener, next);
  subscribe(listener);
  pthread_rwlock_unlock(&nats.lock);
}

// Takes over both, which may be NULL. It waits for those who use the old connection.
static void replace_connection(natsConnection *connection, jsCtx *jetstream) {
  pthread_rwlock_wrlock(&nats.lock);
  Link old = nats.current;
  nats.current = (Link){connection, jetstream, old.number + 1};
  LinkListener *listener = NULL;
  SLIST_FOREACH(listener, &nats.listeners, next) {
    natsSubscription_Destroy(listener->subscription);
    subscribe(listener);
  }
  pthread_rwlock_unlock(&nats.lock);
  jsCtx_Destroy(old.jetstream);
  natsConnection_Destroy(old.connection);
}

static void on_trouble(UNUSED natsConnection *connection, UNUSED natsSubscription *subscription,
                       natsStatus status, UNUSED void *context) {
  log_warning("NATS reports: %s", natsStatus_GetText(status));
}

// libnats' own reconnecting is off, because it gives up for good after two refusals and can hang in
// a TLS handshake. Sending at once saves a millisecond a message, but it blocks, so only a runner
// does it.
static bool set_behaviour(natsOptions *settings, bool is_runner, Error *error) {
  bool set = natsOptions_SetName(settings, is_runner ? "irstatd runner" : "irstatd") == NATS_OK &&
             natsOptions_SetSendAsap(settings, is_runner) == NATS_OK &&
             natsOptions_SetAllowReconnect(settings, false) == NATS_OK &&
             natsOptions_SetPingInterval(settings, PING_INTERVAL_MS) == NATS_OK &&
             natsOptions_SetMaxPingsOut(settings, MOST_PINGS_OUT) == NATS_OK &&
             natsOptions_SetWriteDeadline(settings, WRITE_DEADLINE_MS) == NATS_OK &&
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

static void interrupt(UNUSED int signal_number) {}

// libnats has no timeout for a TLS handshake, so a timer's signal interrupts this thread's read.
static natsStatus connect_with_timeout(natsConnection **connection) {
  struct sigevent event = {
      .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGALRM, ._sigev_un._tid = gettid()};
  struct itimerspec period = {{.tv_sec = CONNECT_SECONDS}, {.tv_sec = CONNECT_SECONDS}};
  timer_t timer = NULL;
  if (sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt}, NULL) != 0 ||
      timer_create(CLOCK_MONOTONIC, &event, &timer) != 0)
    return NATS_SYS_ERROR;
  uint64_t start = clock_nanoseconds();
  natsStatus status = timer_settime(timer, 0, &period, NULL) == 0
                          ? natsConnection_Connect(connection, nats.settings)
                          : NATS_SYS_ERROR;
  (void)timer_delete(timer);
  return status != NATS_OK && milliseconds_since(start) / 1000 >= CONNECT_SECONDS ? NATS_TIMEOUT
                                                                                  : status;
}

// False if the server turns the settings down. If it is only away, this sets `cause` but is true.
static bool try_to_connect(Error *cause) {
  natsConnection *connection = NULL;
  jsCtx *jetstream = NULL;
  natsStatus status = connect_with_timeout(&connection);
  if (status == NATS_OK)
    status = natsConnection_JetStream(&jetstream, connection, NULL);
  const char *action = status == NATS_PROTOCOL_ERROR
                           ? "greet the NATS server, which may want --nats-cert and --nats-key"
                           : "connect to NATS";
  if (!link_check(status, action, cause)) {
    natsConnection_Destroy(connection);
    return status == NATS_NO_SERVER || status == NATS_TIMEOUT || status == NATS_IO_ERROR ||
           status == NATS_SYS_ERROR || status == NATS_CONNECTION_CLOSED;
  }
  int64_t most = natsConnection_GetMaxPayload(connection);
  nats.chunk_size = most > 0 ? smaller((uint64_t)most, LARGEST_CHUNK) : LARGEST_CHUNK;
  replace_connection(connection, jetstream);
  log_info("connected to NATS");
  *cause = (Error){0};
  return true;
}

// A server that is one of a NATS cluster names the others, which later tries may then use.
static void remember_other_servers(void) {
  char **urls = NULL;
  int count = 0;
  if (natsConnection_GetDiscoveredServers(nats.current.connection, &urls, &count) == NATS_OK &&
      count > 0)
    (void)natsOptions_SetServers(nats.settings, (const char **)urls, count);
  for (int i = 0; i < count; i++)
    free(urls[i]);
  free((void *)urls);
}

static void *keep_connected(UNUSED void *context) {
  for (Error logged = {0}; nats.open; link_pause(&nats.wake)) {
    if (link_is_up() || !nats.open)
      continue;
    if (nats.current.connection) {
      log_warning("lost the connection to NATS; trying again");
      remember_other_servers();
      replace_connection(NULL, NULL);
    }
    Error cause;
    (void)try_to_connect(&cause);
    if (cause.code != ERROR_NONE && strcmp(cause.message, logged.message) != 0)
      log_warning("waiting for the NATS server: %s", cause.message);
    logged = cause;
  }
  return NULL;
}

bool link_open(const Options *options, Error *error) {
  nats.cluster = options->cluster;
  (void)snprintf(nats.stream.text, sizeof nats.stream.text, "IRSTAT_%s", options->cluster);
  (void)snprintf(nats.fingerprint.text, sizeof nats.fingerprint.text, "%016" PRIx64,
                 XXH3_64bits_withSeed(catalogue_maker(), strlen(catalogue_maker()), WIRE_REVISION));
  if (!link_check(natsOptions_Create(&nats.settings), "set up libnats", error) ||
      !link_check(natsOptions_SetURL(nats.settings, options->nats), "use --nats", error) ||
      !set_behaviour(nats.settings, options->runner, error) ||
      !set_security(nats.settings, options, error) || !try_to_connect(error))
    return false;
  if (sem_init(&nats.wake, 0, 0) != 0)
    return FAIL_SYSTEM(error, "cannot make a semaphore");
  nats.open = true;
  if (pthread_create(&nats.keeper, NULL, keep_connected, NULL) == 0)
    return true;
  nats.open = false;
  return FAIL(error, ERROR_INTERNAL, "cannot start the thread that reconnects to NATS");
}

// A message that one of libnats' threads destroys while the library closes is queued for a
// collector that has already ended. LeakSanitizer calls this, if it is linked in.
const char *leaks_to_ignore(void) __asm__("__lsan_default_suppressions");
const char *leaks_to_ignore(void) {
  return "leak:natsMsg_create\n";
}

void link_close(void) {
  if (!nats.settings)
    return;
  if (atomic_exchange(&nats.open, false)) {
    sem_post(&nats.wake);
    pthread_join(nats.keeper, NULL);
  }
  if (nats.current.connection)
    (void)natsConnection_FlushTimeout(nats.current.connection, CLOSE_WAIT_MS);
  replace_connection(NULL, NULL);
  natsOptions_Destroy(nats.settings);
  nats.settings = NULL;
  (void)nats_CloseAndWait(CLOSE_WAIT_MS);
}
