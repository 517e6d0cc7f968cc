// Removes jobs for their age or for the room they take. Only ended jobs with no pin ever go.
// These block, and return early once `stop` is set.
#pragma once

#include "analysis/base/error.h"

#include <stdatomic.h>

MUST_CHECK bool expire_jobs_ended_before(int64_t time, const atomic_bool *stop, Error *error);
// Oldest first, until the jobs' files fit. One thread at a time may call it.
MUST_CHECK bool expire_jobs_past_size(uint64_t limit, const atomic_bool *stop, Error *error);
