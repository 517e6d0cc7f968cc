// Keeps the cache, which workers fill, within its size.
#pragma once

#include "analysis/base/error.h"

// Any thread may call these two, and they do not block.
void cache_note_growth(uint64_t bytes);
bool cache_may_exceed(uint64_t limit);

// Measures the cache, and removes the least recently used entries if it is over the limit.
MUST_CHECK bool cache_trim(uint64_t limit, Error *error);
