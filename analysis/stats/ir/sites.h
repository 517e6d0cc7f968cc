// How tables name an allocation site.
//
// Inputs reach a finish step in order of their names. So if a map step gives a row for each of
// allocation_sites_list, a site's number in the job is the count of such rows before it.
#pragma once

#include "analysis/instrument/allocators.h"
#include "analysis/table/schema.h"

#define SITE_COLUMNS                                                                               \
  COLUMN_AS(IDENTITY, FUNCTION, "function", SYMBOL, KEY,                                           \
            "The function whose source has the call, even if inlined"),                            \
      COLUMN_AS(IDENTITY, FILE, "file", TEXT, KEY, "The source file; null without debug info"),    \
      COLUMN_AS(POSITION, LINE, "line", INTEGER, KEY,                                              \
                "The line of the call; null without debug info"),                                  \
      COLUMN_AS(IDENTITY, NAME, "allocator", SYMBOL, KEY, "The function that it calls")
enum { SITE_FUNCTION, SITE_FILE, SITE_LINE, SITE_ALLOCATOR, SITE_COLUMN_COUNT };

void site_values(const AllocationSite *site, Value values[SITE_COLUMN_COUNT]);
