// Runs a job's analyses on one unit. The same file implements analysis/stats/mapping.h.
#pragma once

#include "analysis/input/listing.h"
#include "analysis/table/row_file.h"
#include "analysis/worker/job.h"

// Writes the unit's rows, errors, notes and outcome, and sets `*failed` if it has any error.
// Nothing that the input holds makes this fail: only the worker's own troubles do.
MUST_CHECK bool map_unit(const Job *job, const Unit *unit, RowWriter *writer, bool *failed,
                         Error *error);
