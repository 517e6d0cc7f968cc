// Decodes a request's path and query, and finds its route.
#pragma once

#include "daemon/http/request.h"

// Every request's first step. It goes on to the route's handler.
MUST_CHECK bool router_dispatch(Request *request, Error *error);
