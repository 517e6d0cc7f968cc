// A runner's end of JetStream's queue of tickets.
#pragma once

#include "daemon/cluster/link.h"

#include <stdatomic.h>

// Waits for a ticket, and so for the server, the stream and the consumer. NULL once `stopping`.
natsMsg *tickets_next(const atomic_bool *stopping);
// Once every ticket is destroyed.
void tickets_close(void);
