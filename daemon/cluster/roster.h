// The runners that the coordinator has heard from, and whether it can reach them. Any thread may
// call these, and none blocks.
#pragma once

#include "daemon/cluster/wire.h"

// A runner counts as gone once it has been silent for a lease, or for a few hellos if that is
// longer.
void roster_start(uint64_t lease_ms);
void roster_free(void);

MUST_CHECK bool roster_note_hello(const Hello *hello, bool compatible, Error *error);
void roster_note_shard(const char *runner);

typedef struct {
  uint64_t compatible;
  uint64_t incompatible;
  uint64_t workers; // These two are of the compatible runners.
  uint64_t busy;
} RosterTotals;

RosterTotals roster_totals(void);
// The array that GET /v1/runners gives.
MUST_CHECK json_t *roster_describe(Error *error);

// Why shards cannot go out through NATS, or NULL if they can or this daemon is no coordinator.
void roster_set_obstacle(const char *obstacle);
const char *roster_obstacle(void);
