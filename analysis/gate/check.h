// One entry of the rules at work: its scope, the evidence that it needs, and the rules themselves.
#pragma once

#include "analysis/gate/pattern_index.h"
#include "analysis/gate/verdict.h"

typedef struct {
  const Rule *rule;
  const BuildResults *sides;
  const Builds *builds;
  Verdict *verdict;
  bool judged; // The rule sets it if both builds let it look.

  PatternIndex patterns[SCOPE_LIST_COUNT];
  bool *is_used[SCOPE_LIST_COUNT]; // For each pattern: whether it has matched in the head.
  bool covers_something;
  Buffer names;
} Check;

// scope.c
MUST_CHECK bool scope_start(Check *check, Error *error);
void scope_free(Check *check);
bool scope_covers(Check *check, Side side, Location location);
// Offers the scope all of the head's functions and loops.
void scope_offer_head(Check *check);
// Reports the patterns that have matched nothing in the head. `subject` is such as "loop".
void scope_report(Check *check, const char *subject);

// evidence.c
// Reports the evidence of this kind that the base has and the head lacks, within the scope.
// Returns whether the head has any.
bool evidence_require(Check *check, Evidence kind);
// The same for a rule that looks at both builds. Returns whether both have any.
bool evidence_compare(Check *check, Evidence kind);
// What to change to get it.
const char *evidence_advice(Evidence kind);

// function_growth.c
MUST_CHECK bool check_stack_growth(Check *check, Error *error);
MUST_CHECK bool check_instruction_growth(Check *check, Error *error);

// A file each.
MUST_CHECK bool check_lost_vectorization(Check *check, Error *error);
MUST_CHECK bool check_lost_inlining(Check *check, Error *error);
MUST_CHECK bool check_must_vectorize(Check *check, Error *error);
MUST_CHECK bool check_stack_limit(Check *check, Error *error);
MUST_CHECK bool check_column_growth(Check *check, Error *error);
