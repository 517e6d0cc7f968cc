// A REF: a job's id, or "latest:KEY=VALUE,..." for the newest succeeded job with those labels,
// leaving out those whose gate has not passed. A backslash escapes a comma or an equals sign.
#pragma once

#include "daemon/store/record.h"

// It searches the store, so it belongs on a pool thread.
MUST_CHECK bool reference_resolve(Text reference, JobRecord *record, Error *error);
