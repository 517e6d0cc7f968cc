// The thread that keeps every open shard in JetStream: it makes the stream and its consumer,
// publishes the shards, and publishes again those that NATS has lost.
#pragma once

#include "daemon/options.h"

// After link_open.
MUST_CHECK bool work_queue_start(const Options *options, Error *error);
// It waits for a request that is under way. It does nothing without shard_feed_start.
void work_queue_stop(void);

// Any thread may call these two, and they do not block.
void work_queue_wake(void);
// What keeps shards from going out, or NULL.
const char *work_queue_obstacle(void);
