// The tables that are derived from results when a client asks: pages, comparisons, trends and
// sources. A worker makes each, under its limits. All of these block, and belong in LANE_DERIVE.
#pragma once

#include "analysis/table/table_requests.h"
#include "daemon/options.h"
#include "daemon/store/record.h"

#include <stdatomic.h>

// The work that is done for one client.
typedef struct {
  const Options *options;
  Arena *arena;          // It closes and removes the files.
  atomic_bool cancelled; // Any thread may set it. The worker is then killed.
} Derivation;

// Makes `table` the page that the shape asks for, if shape_needs_worker.
MUST_CHECK bool derive_page(Derivation *derivation, const Shape *shape, TableSource *table,
                            Error *error);

typedef struct {
  JobRecord job;
  const JobResult *result; // From result_find.
} Compared;

typedef struct {
  const char *type;
  Compared base;
  Compared head;
  bool with_unchanged;
  bool as_size_diff;
} ComparedJobs;

// `*has_hashes` says whether the results hold hashes of IR.
MUST_CHECK bool derive_comparison(Derivation *derivation, const ComparedJobs *jobs,
                                  TableSource *table, bool *has_hashes, Error *error);

// Gives a page of the trend over the jobs that have these labels. It fills in the request's jobs.
MUST_CHECK bool derive_trend(Derivation *derivation, TrendRequest request, const json_t *labels,
                             TableSource *page, Error *error);

// The table of the source files that a job's results name, and the text of one of them.
MUST_CHECK bool derive_sources(Derivation *derivation, const JobRecord *job, TableSource *table,
                               Error *error);
MUST_CHECK bool derive_source_text(Derivation *derivation, const JobRecord *job, Text path,
                                   Text *text, Error *error);

// For this folder's own use. Both make `table` a whole file that lasts as long as the arena, even
// if the cache evicts it.

// Runs a task, which it takes over, and which may be the NULL of a failure.
MUST_CHECK bool derivation_run(Derivation *derivation, json_t *task, TableSource *table,
                               Error *error);
// False if the cache has no such entry.
bool derivation_open_cached(Derivation *derivation, const char *entry, TableSource *table);
