// The runners that the coordinator has heard from. Any thread may call these, and none blocks.
#pragma once

#include "analysis/base/json.h"

// A runner counts as gone once it has been silent for a lease, or for a few hellos if that is
// longer.
void roster_start(uint64_t lease_ms);
void roster_free(void);

MUST_CHECK bool roster_note_hello(const json_t *hello, bool compatible, Error *error);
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
