#include "daemon/http/pace.h"

#include "daemon/http/traffic.h"
#include "daemon/log.h"

#include <poll.h>
#include <stdlib.h>

enum { SWEEP_MS = 250, CROWDED_PERIOD_MS = 2000, LEAST_BYTES_PER_SECOND = 1000 };

typedef struct Peer {
  LIST_ENTRY(Peer) among_all;
  int socket;
  bool is_local;
  Exchange *exchange;    // NULL while a head is awaited.
  uint64_t period_start; // By uv_now.
  uint64_t moved;        // Bytes in both directions, when they were last counted.
  unsigned sweeps_half_closed;
} Peer;

// A client that has closed its socket looks the same as one that has only finished sending, as
// `nc -N` does, until it is sent something: the first then resets the connection. So a client that
// has been half-closed for two sweeps is sent one byte of urgent data, which is no part of the
// stream that a live client reads, even under TLS. A second byte could push the first into it.
// A tunnel may swallow the byte, so half-closed counts as gone while every connection is taken.
static bool has_gone(Peer *peer, bool crowded) {
  struct pollfd state = {.fd = peer->socket, .events = POLLRDHUP};
  if (poll(&state, 1, 0) <= 0)
    return false;
  if (++peer->sweeps_half_closed == 2) // If it fails, the next poll says so.
    (void)send(peer->socket, "\n", 1, MSG_OOB | MSG_DONTWAIT | MSG_NOSIGNAL);
  return state.revents & (POLLHUP | POLLERR) || (crowded && peer->sweeps_half_closed > 2);
}

static bool has_kept_up(Peer *peer, uint64_t period_ms) {
  uint64_t due = peer->moved + period_ms / 1000 * LEAST_BYTES_PER_SECOND;
  peer->moved = traffic_on(peer->socket);
  return peer->moved >= due;
}

static void judge(Peer *peer, uint64_t now, uint64_t period_ms, bool crowded) {
  if (peer->exchange && peer->exchange->suspended) { // It is the client that waits.
    peer->period_start = now;
    if (peer->exchange->abandoned || has_gone(peer, crowded))
      exchange_abandon(peer->exchange);
  }
  if (now - peer->period_start < period_ms)
    return;
  peer->period_start = now;
  // A Unix socket counts no bytes, so there only libmicrohttpd's timeout ends a request.
  if (peer->exchange && (peer->is_local || has_kept_up(peer, period_ms)))
    return;
  log_debug("dropping a client that is idle or too slow");
  (void)shutdown(peer->socket, SHUT_RDWR); // libmicrohttpd takes it for a hang-up.
}

static void sweep(uv_timer_t *timer) {
  Pace *pace = timer->data;
  uint64_t period_ms = (uint64_t)pace->settings->idle_timeout_seconds * 1000;
  if (period_ms == 0)
    period_ms = UINT64_MAX;
  bool crowded = pace->count >= pace->settings->max_connections;
  if (crowded)
    period_ms = smaller(period_ms, CROWDED_PERIOD_MS);
  for (Peer *each = LIST_FIRST(&pace->peers); each; each = LIST_NEXT(each, among_all))
    judge(each, uv_now(timer->loop), period_ms, crowded);
  if (pace->count == 0)
    (void)uv_timer_stop(timer);
}

void pace_start(Pace *pace, uv_loop_t *loop, const ServerSettings *settings) {
  pace->settings = settings;
  (void)uv_timer_init(loop, &pace->sweep); // It cannot fail.
  pace->sweep.data = pace;
}

void pace_connect(Pace *pace, struct MHD_Connection *connection, void **slot) {
  int socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
  Peer *peer = *slot = calloc(1, sizeof *peer);
  if (!peer) {
    (void)shutdown(socket, SHUT_RDWR);
    return;
  }
  const struct sockaddr *address =
      MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
  *peer = (Peer){.socket = socket,
                 .is_local = !address || address->sa_family == AF_UNIX,
                 .period_start = uv_now(pace->sweep.loop)};
  LIST_INSERT_HEAD(&pace->peers, peer, among_all);
  pace->count++;
  if (!uv_is_active((uv_handle_t *)&pace->sweep))
    (void)uv_timer_start(&pace->sweep, sweep, SWEEP_MS, SWEEP_MS);
}

void pace_disconnect(Pace *pace, void **slot) {
  Peer *peer = *slot;
  if (!peer)
    return;
  LIST_REMOVE(peer, among_all);
  pace->count--;
  free(peer);
  *slot = NULL;
}

void pace_follow(Pace *pace, struct MHD_Connection *connection, Exchange *exchange) {
  Peer *peer =
      MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
  if (!peer)
    return;
  peer->exchange = exchange;
  peer->period_start = uv_now(pace->sweep.loop);
}
