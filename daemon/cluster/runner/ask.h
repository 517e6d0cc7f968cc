// A slot's requests to the coordinator. Each is repeated until it is answered or the slot is
// told to stop, which is ERROR_CANCELLED.
#pragma once

#include "daemon/cluster/runner/slot.h"

// The reply is a document. One that says "stale" marks the slot so, and is ERROR_CANCELLED too.
// `document` is taken over, and may be the NULL of a failure.
MUST_CHECK json_t *ask(Slot *slot, const char *verb, json_t *document, Error *error);
MUST_CHECK bool ask_for_parcel(Slot *slot, const char *path, uint64_t size, Error *error);
MUST_CHECK bool ask_to_take_rows(Slot *slot, const char *path, uint64_t *size, Error *error);
