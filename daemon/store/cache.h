// The daemon's side of the cache, which workers fill: who may use it, and its size and age.
#pragma once

#include "daemon/options.h"
#include "daemon/store/record.h"

// Whether the cache is on, and the job has not turned it off.
bool cache_serves(const JobRecord *job, const Options *options);
// Whether it also keeps whole units, as a coordinator's does: analysis/worker/coordinator_cache.h.
bool cache_serves_coordinator(const JobRecord *job, const Options *options);

// These two are for the entries that the daemon reads itself, and a failure only costs time.
// Opens an entry until the arena is freed, and counts that as a use. -1 if there is none.
int cache_open_entry(const char *path, Arena *arena);
void cache_add_entry(const char *path, int file);

// Any thread may call these two, and they do not block.
void cache_note_growth(uint64_t bytes);
bool cache_may_exceed(uint64_t limit);

// Measures the cache, and removes the least recently used entries if it is over the limit.
// Entries unused for `max_age` milliseconds go in any case, unless that is 0.
MUST_CHECK bool cache_trim(uint64_t limit, uint64_t max_age, Error *error);
