// Runs a job's analyses on one unit. The same file implements analysis/stats/mapping.h.
#pragma once

#include "analysis/base/protocol.h"
#include "analysis/input/listing.h"
#include "analysis/table/row_file.h"
#include "analysis/worker/job.h"

// Writes the unit's rows, errors, notes and outcome, and says how it counts.
// Nothing that the input holds makes this fail: only the worker's own troubles do.
MUST_CHECK bool map_unit(const Job *job, const Unit *unit, Cache *cache, RowWriter *writer,
                         InputCounts *counts, Error *error);
