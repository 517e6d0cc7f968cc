// The limits that a worker process puts on itself.
#pragma once

#include "analysis/base/error.h"

// From here on the process dies with its parent, and may allocate `memory_limit` more bytes.
MUST_CHECK bool process_set_up(uint64_t memory_limit, Error *error);
// Makes an ERROR_MEMORY_LIMIT name the limit, unless it does already.
void process_name_limit(Error *error);
