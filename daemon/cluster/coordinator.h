// The executor that sends shards to runners. docs/architecture.md has the way of a shard.
#pragma once

#include "daemon/jobs/executor.h"

// It needs the store and the catalogue.
MUST_CHECK const Executor *coordinator_start(uv_loop_t *loop, const Options *options, Error *error);
// After scheduler_stop. The shards that are out end as the loop runs on.
void coordinator_stop(void);
// Once the loop has ended. Neither of these does anything without coordinator_start.
void coordinator_close(void);
