// Judges one build against another.
#pragma once

#include "analysis/compare/pairs.h"
#include "analysis/gate/rules.h"

// Each side is a job's "outcome" and the "path" of its results. Returns the verdict document.
MUST_CHECK json_t *judge_builds(Rules rules, const json_t *const sides[SIDE_COUNT], Error *error);
