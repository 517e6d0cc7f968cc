// The counts file of MIT's FLEX compiler: a line with the number of allocation sites, then a line
// of objects and a line of bytes for each. Blank lines count for nothing.
#pragma once

#include "analysis/base/array.h"
#include "analysis/base/text.h"

typedef struct {
  int64_t objects;
  int64_t bytes;
} SiteCount;

typedef struct {
  int64_t stated;         // The number of sites. It is set even if a later line is bad.
  ARRAY(SiteCount) sites; // By site number.
} SiteCounts;

void site_counts_free(SiteCounts *counts);
// Whether a file that starts so could be one. The format has no magic number.
bool may_be_site_counts(Text head);
// A mistake is ERROR_BAD_PROFILE, with its line.
MUST_CHECK bool site_counts_read(Text file, SiteCounts *counts, Error *error);
