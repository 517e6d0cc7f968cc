// The difference between two jobs' results, which a worker computes for each request.
#pragma once

#include "daemon/options.h"
#include "daemon/store/record.h"
#include "daemon/store/shape_stream.h"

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
  bool demangle;
} ComparisonOrder;

// It blocks, and the arena closes what it opens. `*has_hashes` says if the tables hold hashes of
// IR.
MUST_CHECK bool comparison_open(const ComparisonOrder *order, const Options *options, Arena *arena,
                                TableSource *source, bool *has_hashes, Error *error);
