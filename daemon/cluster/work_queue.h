// The thread that keeps every open shard in JetStream: it makes the stream and its consumer,
// publishes the shards, and publishes again those that NATS has lost. It tells the roster when it
// cannot.
#pragma once

#include "daemon/options.h"

// After link_open.
MUST_CHECK bool work_queue_start(const Options *options, Error *error);
// It waits for a request that is under way. It does nothing without work_queue_start.
void work_queue_stop(void);

// Has the thread look for shards to publish. It does not block.
void work_queue_wake(void);
