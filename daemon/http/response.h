// Turns a recorded reply, or an error, into what libmicrohttpd sends.
#pragma once

#include "daemon/http/exchange.h"

// Records a problem document (RFC 9457) in place of any other action. It keeps the headers.
void response_set_problem(Exchange *exchange, const Error *error);
// False if the connection must be dropped instead.
MUST_CHECK bool response_queue(Exchange *exchange);
