// Says why a job has nothing to read.
#pragma once

#include "analysis/input/listing.h"
#include "analysis/worker/job.h"

// Sets `cause` to ERROR_NO_USABLE_INPUT, with what the skipped files are and what would read them.
MUST_CHECK bool no_input_explain(const Job *job, const ListingRequest *request,
                                 const Listing *listing, Error *cause, Error *error);
