// Opens the listening socket.
#pragma once

#include "analysis/base/error.h"

typedef struct {
  char text[96];
} ListenerAddress;

// `wanted` is "HOST:PORT" or "[IPV6]:PORT". A socket passed by systemd takes its place, so only
// `bound` tells who can connect. Returns -1 on failure.
MUST_CHECK int listener_open(const char *wanted, ListenerAddress *bound, Error *error);
// Whether only this machine can reach every address that `wanted` stands for.
MUST_CHECK bool listener_is_loopback(const char *wanted, bool *is_loopback, Error *error);
