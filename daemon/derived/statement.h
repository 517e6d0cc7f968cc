// The answer to a user's SQL. It blocks, and belongs in LANE_DERIVE.
#pragma once

#include "daemon/derived/derived.h"

// SQLite attaches no more databases.
enum { MOST_QUERIED_JOBS = 10 };

typedef struct {
  const char *name; // What its tables are qualified by, or empty.
  JobRecord job;
} QueriedJob;

typedef struct {
  Text sql;
  QueriedJob items[MOST_QUERIED_JOBS];
  size_t count;
  bool allow_partial;
} QueriedJobs;

MUST_CHECK bool derive_statement(Derivation *derivation, const QueriedJobs *jobs,
                                 TableSource *table, Error *error);
