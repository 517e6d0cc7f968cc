// The coordinator's replies to what runners ask. They are made on libnats' threads, and may block.
#pragma once

#include "daemon/options.h"

// Subscribes to the requests. Call it after link_open.
MUST_CHECK bool runner_requests_open(const Options *options, Error *error);
// Waits for the replies that are under way, and ends the subscriptions.
void runner_requests_close(void);
