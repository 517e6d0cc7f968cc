// Brings the bytes of listed inputs into memory.
#pragma once

#include "analysis/input/listing.h"

// The bytes live as long as the arena. A file whose stamp has changed is ERROR_CORPUS_CHANGED.
MUST_CHECK bool extent_load(const Extent *extent, Arena *arena, Text *bytes, Error *error);
MUST_CHECK bool unit_load(const Unit *unit, Arena *arena, Input *input, Error *error);
