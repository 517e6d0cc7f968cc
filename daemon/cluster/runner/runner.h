// The role of `irstatd --runner`: each worker takes shard after shard from the queue until the
// runner stops.
#pragma once

#include "daemon/options.h"

// It needs the scratch store, the workers, the catalogue, and a task place for each worker and one
// more. `on_end` runs on the loop once the last shard is handed back.
MUST_CHECK bool runner_start(const Options *options, void (*on_end)(void), Error *error);
const char *runner_id(void);
void runner_stop(void);
// After the loop has ended, even if runner_start failed.
void runner_close(void);
