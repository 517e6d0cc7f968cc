// Opens the listening socket.
#pragma once

#include "analysis/base/error.h"

typedef struct {
  char text[128];
} ListenerAddress;

// `wanted` is "HOST:PORT", "[IPV6]:PORT" or "unix:PATH". A socket passed by systemd takes its
// place, so only `bound` tells who can connect. Returns -1 on failure.
MUST_CHECK int listener_open(const char *wanted, ListenerAddress *bound, Error *error);
// Whether only this machine can reach every address that `wanted` stands for.
MUST_CHECK bool listener_is_loopback(const char *wanted, bool *is_loopback, Error *error);
// The PATH of "unix:PATH", or NULL for any other address.
const char *listener_socket_path(const char *address);
