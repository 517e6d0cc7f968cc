// Brings the bytes of listed inputs into memory.
#pragma once

#include "analysis/input/listing.h"

// The bytes live as long as the arena. A file whose stamp has changed is ERROR_CORPUS_CHANGED.
MUST_CHECK bool extent_load(const Extent *extent, Arena *arena, Text *bytes, Error *error);
// The same, but the bytes of a paged unit last only until the next call of either of these two.
MUST_CHECK bool unit_load(const Unit *unit, Arena *arena, Input *input, Error *error);
// Frees the decoded Parquet page, which is kept for the units that follow, in later shards too.
void loading_forget_page(void);
