// SIGHUP: reads the token file and the log level again. Whichever cannot be read stays as it was.
#pragma once

#include "daemon/http/access.h"
#include "daemon/options.h"

// Both are borrowed until the loop has ended.
MUST_CHECK bool reload_watch(uv_loop_t *loop, const Options *options, Access *access, Error *error);
