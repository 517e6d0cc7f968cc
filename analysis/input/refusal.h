// What becomes of a file that no analysis of the job reads: it is skipped, warned of, or fails.
#pragma once

#include "analysis/input/walk.h"

MUST_CHECK bool refuse_file(Walk *walk, const Place *place, Content content, Error *error);
// Whether the name says that the file is of a kind that the job reads, and the content denies it.
bool breaks_promise(const Walk *walk, const Place *place, Content content);
