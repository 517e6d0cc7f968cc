// Runs a job's analyses on one unit. The same file implements analysis/stats/mapping.h.
#pragma once

#include "analysis/base/protocol.h"
#include "analysis/input/listing.h"
#include "analysis/table/row_file.h"
#include "analysis/worker/job.h"

// Writes the unit's rows, errors, notes and outcome, and says how it counts.
// The outcome gets the `key`, which may be NULL, if all that was written is fit to be cached.
// Nothing that the input holds makes this fail: only the worker's own troubles do.
MUST_CHECK bool map_unit(const Job *job, const Unit *unit, const Digest *key, Cache *cache,
                         RowWriter *writer, InputCounts *counts, Error *error);
