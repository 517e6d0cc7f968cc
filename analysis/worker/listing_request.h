// What a task says of a job's inputs, and of the limits on reading them.
#pragma once

#include "analysis/base/json.h"
#include "analysis/input/listing.h"

MUST_CHECK bool listing_request_read(const json_t *task, Arena *arena, ListingRequest *request,
                                     Error *error);
