// Subscribes to the runners' requests, and sends each its answer.
#pragma once

#include "daemon/options.h"

// After link_open.
MUST_CHECK bool switchboard_open(const Options *options, Error *error);
// Waits for the answers that are under way.
void switchboard_close(void);
