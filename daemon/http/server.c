#include "daemon/http/server.h"

#include "analysis/base/file.h"
#include "daemon/http/access.h"
#include "daemon/http/listener.h"
#include "daemon/http/pace.h"
#include "daemon/http/response.h"
#include "daemon/http/router.h"
#include "daemon/http/upload.h"
#include "daemon/log.h"

#include <stdlib.h>
#include <unistd.h>

// It bounds the request line with the headers, and one read from the socket. libmicrohttpd clears
// all of it after each request, which at twice the size is a fifth of a status request's time.
enum { CONNECTION_MEMORY = 32 * KIB };

struct Server {
  struct MHD_Daemon *daemon;
  ListenerAddress address;
  Exchanges exchanges;
  Pace pace;
  // libmicrohttpd runs when its sockets have events, when it has work left, and for its timeouts.
  uv_poll_t events;
  uv_idle_t run_soon;
  uv_timer_t timeout;
  unsigned closing_handles;
};

static void on_handle_closed(uv_handle_t *handle) {
  Server *server = handle->data;
  if (--server->closing_handles == 0)
    free(server);
}

static void shut_down(Server *server) {
  (void)uv_poll_stop(&server->events);
  MHD_stop_daemon(server->daemon);
  linger_end_all(&server->exchanges.lingerers);
  server->pace.sweep.data = server;
  uv_handle_t *handles[] = {(uv_handle_t *)&server->events, (uv_handle_t *)&server->run_soon,
                            (uv_handle_t *)&server->timeout, (uv_handle_t *)&server->pace.sweep};
  server->closing_handles = COUNT_OF(handles);
  for (size_t i = 0; i < COUNT_OF(handles); i++)
    uv_close(handles[i], on_handle_closed);
}

static void run_soon(Server *server) {
  (void)uv_idle_start(&server->run_soon, server->exchanges.run);
}

static void on_timeout(uv_timer_t *timer) {
  run_soon(timer->data);
}

// libmicrohttpd 0.9.75 claims to have work for as long as a TLS handshake waits for its client.
// Unless a request is under way, it can do with a run every millisecond.
static bool may_be_spinning(const Server *server) {
  if (!server->exchanges.settings->access->tls_key)
    return false;
  for (Exchange *each = LIST_FIRST(&server->exchanges.open); each;
       each = LIST_NEXT(each, among_open))
    if (!each->suspended)
      return false;
  return true;
}

static void run(Server *server) {
  (void)uv_idle_stop(&server->run_soon);
  (void)MHD_run(server->daemon); // It fails only for a daemon that has threads.
  log_flush();
  MHD_UNSIGNED_LONG_LONG timeout_ms = 0;
  if (MHD_get_timeout(server->daemon, &timeout_ms) != MHD_YES)
    (void)uv_timer_stop(&server->timeout);
  else if (timeout_ms == 0 && !may_be_spinning(server))
    run_soon(server);
  else
    (void)uv_timer_start(&server->timeout, on_timeout, larger(timeout_ms, 1), 0);
  // Stopping the daemon with a connection suspended would abort the process.
  if (server->exchanges.stopping && !uv_is_active((uv_handle_t *)&server->run_soon) &&
      !exchanges_any_suspended(&server->exchanges))
    shut_down(server);
}

static void on_run_soon(uv_idle_t *idle) {
  run(idle->data);
}

static void on_events(uv_poll_t *poll, UNUSED int status, UNUSED int events) {
  run(poll->data);
}

// False if the connection must be dropped.
static bool serve(Exchange *exchange, const char *data, size_t *size) {
  if (!exchange->started) {
    exchange->started = true;
    request_continue(&exchange->request, router_dispatch);
    exchange_drive(exchange);
  }
  bool reads_body = exchange->upload && exchange->unread_body;
  if (exchange->working && !reads_body) { // The step on the pool owns `next`.
    exchange_suspend(exchange);
    return true;
  }
  if (exchange->abandoned)
    return false;
  if (exchange->next.kind == ACTION_READ_BODY && !upload_receive(exchange, data, size))
    return false;
  if (exchange->next.kind == ACTION_WAIT)
    exchange_suspend(exchange);
  return exchange->next.kind != ACTION_REPLY || response_queue(exchange);
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *data, size_t *size, void **slot) {
  Server *server = context;
  Exchange *exchange = *slot;
  if (!exchange) {
    *slot = exchange = exchange_open(&server->exchanges, connection, method, path, version);
    if (!exchange)
      return MHD_NO;
    pace_follow(&server->pace, connection, exchange);
    // A reply from the first call would turn off keep-alive, and the second follows at once.
    if (!exchange->unread_body)
      return MHD_YES;
  }
  return serve(exchange, data, size) ? MHD_YES : MHD_NO;
}

static void on_request_ended(void *context, struct MHD_Connection *connection, void **slot,
                             enum MHD_RequestTerminationCode cause) {
  Server *server = context;
  pace_follow(&server->pace, connection, NULL);
  if (*slot)
    exchange_close(*slot, cause == MHD_REQUEST_TERMINATED_COMPLETED_OK);
  *slot = NULL;
}

static void on_connection(void *context, struct MHD_Connection *connection, void **slot,
                          enum MHD_ConnectionNotificationCode event) {
  Server *server = context;
  if (event == MHD_CONNECTION_NOTIFY_STARTED) {
    pace_connect(&server->pace, connection, slot);
    return;
  }
  pace_disconnect(&server->pace, slot);
  // At its connection limit libmicrohttpd stops listening, and starts again only in a later run.
  run_soon(server);
}

// The router decodes paths and queries.
static size_t keep_escapes(UNUSED void *context, UNUSED struct MHD_Connection *connection,
                           char *text) {
  return strlen(text);
}

static bool start_daemon(Server *server, const ServerSettings *settings, Error *error) {
  int listener = listener_open(settings->listen, &server->address, error);
  if (listener < 0)
    return false;
  Access *access = settings->access;
  if (!access_set_address(access, server->address.text, error)) {
    file_close(&listener);
    return false;
  }
  struct MHD_OptionItem tls[] = {
      {MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)access->tls_certificate},
      {MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)access->tls_key},
      {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
      {MHD_OPTION_END, 0, NULL}};
  unsigned flags = MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | (access->tls_key ? MHD_USE_TLS : 0);
  // clang-format off
  server->daemon = MHD_start_daemon(
      flags, 0, NULL, NULL, on_request, server,
      MHD_OPTION_LISTEN_SOCKET, listener,
      MHD_OPTION_CONNECTION_LIMIT, settings->max_connections,
      MHD_OPTION_CONNECTION_TIMEOUT, settings->idle_timeout_seconds,
      MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY,
      MHD_OPTION_NOTIFY_COMPLETED, on_request_ended, server,
      MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
      MHD_OPTION_UNESCAPE_CALLBACK, keep_escapes, NULL,
      MHD_OPTION_ARRAY, access->tls_key ? tls : &tls[COUNT_OF(tls) - 1],
      MHD_OPTION_END);
  // clang-format on
  return server->daemon || FAIL_SYSTEM(error, "cannot start the HTTP server");
}

static bool join_loop(Server *server, uv_loop_t *loop, Error *error) {
  int epoll = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
  int status = uv_poll_init(loop, &server->events, epoll);
  if (status != 0) {
    MHD_stop_daemon(server->daemon);
    return FAIL(error, ERROR_IO, "cannot watch the HTTP server: %s", uv_strerror(status));
  }
  // None of these can fail on handles that are new.
  (void)uv_idle_init(loop, &server->run_soon);
  (void)uv_timer_init(loop, &server->timeout);
  pace_start(&server->pace, loop, server->exchanges.settings);
  server->events.data = server->run_soon.data = server->timeout.data = server;
  (void)uv_poll_start(&server->events, UV_READABLE, on_events);
  return true;
}

Server *server_start(uv_loop_t *loop, const ServerSettings *settings, Error *error) {
  Server *server = calloc(1, sizeof *server);
  if (!server) {
    FAIL_MEMORY(error);
    return NULL;
  }
  server->exchanges = (Exchanges){
      .loop = loop, .settings = settings, .run_soon = &server->run_soon, .run = on_run_soon};
  if (start_daemon(server, settings, error) && join_loop(server, loop, error))
    return server;
  free(server);
  return NULL;
}

const char *server_address(const Server *server) {
  return server->address.text;
}

void server_stop(Server *server) {
  int listener = MHD_quiesce_daemon(server->daemon);
  const char *socket_path = listener_socket_path(server->address.text);
  if (socket_path)
    (void)unlink(socket_path); // The next daemon clears away one that stays.
  file_close(&listener);
  exchanges_stop(&server->exchanges);
  run_soon(server);
}
