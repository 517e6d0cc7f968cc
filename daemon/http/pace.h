// Drops clients that are too slow. libmicrohttpd drops only silent ones, so a byte now and then
// would hold a connection for ever.
//
// A client has one idle timeout for a request's whole head. After that it must keep up a least
// rate, measured over each idle timeout, whenever the daemon is waiting for it. While every
// connection is taken the period is much shorter, which makes room for those who wait.
//
// It also notices when the client of a suspended connection goes, which libmicrohttpd does not.
#pragma once

#include "daemon/http/exchange.h"

typedef struct {
  const ServerSettings *settings;
  LIST_HEAD(, Peer) peers;
  size_t count;
  uv_timer_t sweep; // The owner closes it.
} Pace;

void pace_start(Pace *pace, uv_loop_t *loop, const ServerSettings *settings);
// `slot` is libmicrohttpd's context for the socket.
void pace_connect(Pace *pace, struct MHD_Connection *connection, void **slot);
void pace_disconnect(Pace *pace, void **slot);
// Names the request whose head has arrived, or NULL once it has ended.
void pace_follow(Pace *pace, struct MHD_Connection *connection, Exchange *exchange);
