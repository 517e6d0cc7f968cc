// What a gate asks of a worker. These block. `rules` has no data where the user gave none.
#pragma once

#include "daemon/options.h"
#include "daemon/store/record.h"

// The analyses that the rules read, as a job's request lists them. A mistake in the rules is
// ERROR_BAD_PARAMETER.
MUST_CHECK json_t *judging_needs(Text rules, const Options *options, Error *error);
// The verdict document, but for the jobs' ids.
MUST_CHECK json_t *judging_verdict(Text rules, const JobRecord *base, const JobRecord *head,
                                   const Options *options, Error *error);
