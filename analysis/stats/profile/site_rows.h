// The map step of allocation_sites, which brings its three kinds of input into one form.
#pragma once

#include "analysis/stats/analysis.h"

// A module or a counts file gives a heading and then its sites. A heading has SITE_TOTAL, and no
// SITE_INDEX. Bitcode gives all its sites, with no figures; the others give those that allocated.
enum {
  SITE_KIND,        // The InputKind; KIND_BITCODE stands for textual IR too.
  SITE_MODULE,      // From a profile.
  SITE_FINGERPRINT, // Tells apart a profile's modules that have one name.
  SITE_INDEX,       // Within the module or the counts file.
  SITE_TOTAL,
  SITE_FUNCTION,
  SITE_FILE,
  SITE_LINE,
  SITE_ALLOCATOR,
  SITE_OBJECTS,
  SITE_BYTES,
  SITE_WIDTH
};

extern const Column site_columns[ORIGIN_COLUMN_COUNT + SITE_WIDTH];

MUST_CHECK bool map_sites(Mapping *mapping, Error *error);
