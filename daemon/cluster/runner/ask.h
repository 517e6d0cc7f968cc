// An attempt's requests to the coordinator. Each is repeated until it is answered or the attempt is
// told to stop, which is ERROR_CANCELLED.
#pragma once

#include "daemon/cluster/runner/attempt.h"

// The answer is a document. One that says "stale" marks the attempt so, and is ERROR_CANCELLED too.
// `document` is taken over, and may be the NULL of a failure.
MUST_CHECK json_t *ask(Attempt *attempt, const char *verb, json_t *document, Error *error);
MUST_CHECK bool ask_for_parcel(Attempt *attempt, const char *path, uint64_t size, Error *error);
MUST_CHECK bool ask_to_take_rows(Attempt *attempt, const char *path, uint64_t *size, Error *error);
