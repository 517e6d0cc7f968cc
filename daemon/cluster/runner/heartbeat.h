// What a runner says unasked: its hellos, and the progress of its attempts.
#pragma once

#include "daemon/cluster/runner/slot.h"

typedef struct {
  const char *runner;
  const char *host;
  Slot *slots;
  size_t slot_count;
  natsInbox *inbox;
  natsSubscription *replies;
  unsigned beats;
  LinkName coordinator; // The fingerprint in the last reply to a hello.
} Heartbeat;

// The first four members must be set.
MUST_CHECK bool heartbeat_open(Heartbeat *heartbeat, Error *error);
// Sends one beat, and acts on the replies until the next is due.
void heartbeat_beat(Heartbeat *heartbeat);
// Says that the runner is leaving.
void heartbeat_close(Heartbeat *heartbeat);
