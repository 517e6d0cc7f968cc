// One result's totals over many jobs, as a table with a row for each job.
#pragma once

#include "daemon/jobs/result.h"
#include "daemon/options.h"

typedef struct {
  Text type;
  json_t *labels; // Those that a job must have.
  Shape shape;
} Trend;

// It blocks, and the arena closes the table. Conditions on the result's columns are applied before
// totalling and taken out of the shape, which is left for table_stream_open.
MUST_CHECK bool trend_tabulate(Trend *trend, const Options *options, Arena *arena,
                               TableSource *table, Error *error);
