// A job's totals, kept in the cache so that a trend reads each result only once. Results never
// change, so an entry is never stale. As everywhere in the cache, a fault is only a miss.
#pragma once

#include "daemon/jobs/result.h"
#include "daemon/options.h"

// The entry for a result totalled under this shape's conditions, or NULL if it may not be cached.
const char *trend_cache_path(const JobRecord *job, Text type, const Shape *totalling,
                             const Options *options, Arena *arena);
// Finds a whole entry. The arena closes it.
bool trend_cache_open(const char *path, Arena *arena, Section *totals);
// Keeps a row file that fills a scratch file.
void trend_cache_keep(const char *path, Section totals);
