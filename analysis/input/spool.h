// The one file into which a listing unpacks what cannot be read in place.
#pragma once

#include "analysis/input/walk.h"

// Writes at `offset` past the spool's kept bytes.
MUST_CHECK bool spool_write(Walk *walk, uint64_t offset, Text bytes, Error *error);
// The first `size` bytes past the kept ones. They last until the next write, unless they are kept.
Source spool_pending(const Walk *walk, uint64_t size);
void spool_keep(Walk *walk, uint64_t size);
