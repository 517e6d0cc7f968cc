// Decides which decisions stand where the vectorizer saw a loop more than once: when its file was
// compiled, and again when the program was linked.
#pragma once

#include "analysis/stats/remarks/loop_verdicts.h"

// For each decision, the copies that count, or NULL.
typedef struct {
  const Copies *own[DECISION_COUNT];
  const Copies *inherited[DECISION_COUNT]; // Transformed at an earlier stage.
} Standing;

// One for each of the loops. A loop with no copies has been overridden.
MUST_CHECK Standing *loops_settle(const Loops *all, Arena *arena, Error *error);
