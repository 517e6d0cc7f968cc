// Subscribes to the runners' requests, and sends each its reply.
#pragma once

#include "daemon/options.h"

// After link_open.
MUST_CHECK bool switchboard_open(const Options *options, Error *error);
// Waits for the replies that are under way.
void switchboard_close(void);
