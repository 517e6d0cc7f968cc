// Sends a reply of unknown length: a pool thread fills one chunk while the loop sends another.
#pragma once

#include "daemon/http/exchange.h"

// For an exchange whose reply has a stream. NULL when out of memory.
struct MHD_Response *stream_response(Exchange *exchange);
