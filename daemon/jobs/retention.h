// Removes, in the background, what the store should no longer hold.
#pragma once

#include "daemon/options.h"

#include <uv.h>

MUST_CHECK bool retention_start(uv_loop_t *loop, const Options *options, Error *error);
void retention_stop(void);
