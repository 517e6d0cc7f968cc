// Carries a body from the socket to the pool: the loop fills one chunk while a thread stores
// another, and the connection is suspended while both are full.
#pragma once

#include "daemon/http/exchange.h"

// Takes each of libmicrohttpd's calls while the action is ACTION_READ_BODY, and leaves in `*size`
// what must be offered again. False if the connection must be dropped.
MUST_CHECK bool upload_receive(Exchange *exchange, const char *data, size_t *size);
