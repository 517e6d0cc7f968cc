// Judges one build against another.
#pragma once

#include "analysis/gate/rules.h"
#include "analysis/gate/table.h"

// Returns the verdict document.
MUST_CHECK json_t *judge_builds(Rules rules, const BuildResults sides[SIDE_COUNT], Error *error);
