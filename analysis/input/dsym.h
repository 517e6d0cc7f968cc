// dsymutil merges the remarks of a program's objects into its dSYM. A build that has both would
// count each remark twice.
#pragma once

#include "analysis/input/walk.h"

// Skips each dSYM's remarks if the other files of its project tell of all the same functions, and
// warns if they tell of some. Call it once the remark files have their strings.
MUST_CHECK bool dsym_skip_repeats(Walk *walk, Error *error);
