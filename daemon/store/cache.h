// Keeps the cache, which workers fill, within its size and age.
#pragma once

#include "analysis/base/error.h"

// Any thread may call these two, and they do not block.
void cache_note_growth(uint64_t bytes);
bool cache_may_exceed(uint64_t limit);

// Measures the cache, and removes the least recently used entries if it is over the limit.
// Entries unused for `max_age` milliseconds go in any case, unless that is 0.
MUST_CHECK bool cache_trim(uint64_t limit, uint64_t max_age, Error *error);
