// The thread that keeps every open ticket in JetStream: it makes the stream and its consumer,
// publishes the tickets, and publishes again those that NATS has lost.
#pragma once

#include "daemon/options.h"

// After link_open.
MUST_CHECK bool ticket_feed_start(const Options *options, Error *error);
// It waits for a request that is under way. It does nothing without ticket_feed_start.
void ticket_feed_stop(void);

// Any thread may call these two, and they do not block.
void ticket_feed_wake(void);
// What keeps tickets from going out, or NULL.
const char *ticket_feed_obstacle(void);
