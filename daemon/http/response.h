// Turns a recorded reply into what libmicrohttpd sends.
#pragma once

#include "daemon/http/exchange.h"

// False if the connection must be dropped instead.
MUST_CHECK bool response_queue(Exchange *exchange);
