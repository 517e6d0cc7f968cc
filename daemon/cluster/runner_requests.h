// The coordinator's replies to what runners ask. They are made on libnats' threads, and may block.
#pragma once

#include "daemon/options.h"

// After link_open. They end with link_close.
void runner_requests_listen(const Options *options);
