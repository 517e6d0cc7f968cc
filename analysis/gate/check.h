// One entry of the rules at work: its scope, the evidence that it needs, and the rules themselves.
#pragma once

#include "analysis/gate/pattern_index.h"
#include "analysis/gate/verdict.h"

typedef struct {
  const Rule *rule;
  const BuildResults *sides;
  const Witnesses *witnesses;
  Verdict *verdict;
  RuleOutcome outcome; // The rule sets it if the builds let it look.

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
// Reports the remarks of this kind that the base has and the head lacks, within the scope, unless
// machine code makes up for them. Returns whether the head has any evidence of the kind.
bool evidence_require(Check *check, Evidence kind);
// The same for a rule that looks at both builds. Returns whether one witness has some for both.
bool evidence_compare(Check *check, Evidence kind);
// What to change to get it.
const char *evidence_advice(Evidence kind);

// coverage.c
// Counts what was compared, and reports what either build lacks, whatever the rules.
void coverage_report(Verdict *verdict, const Witnesses *witnesses,
                     const BuildResults sides[SIDE_COUNT]);

// function_growth.c
MUST_CHECK bool check_stack_growth(Check *check, Error *error);
MUST_CHECK bool check_instruction_growth(Check *check, Error *error);

// weaker_code.c
MUST_CHECK bool check_narrower_vectors(Check *check, Error *error);
MUST_CHECK bool check_lost_idiom(Check *check, Error *error);

// lost_slp.c is the part of lost_vectorization that is about straight code.
void judge_straight_code(Check *check, const Function *base, const Function *head);

// A file each.
MUST_CHECK bool check_lost_vectorization(Check *check, Error *error);
MUST_CHECK bool check_lost_inlining(Check *check, Error *error);
MUST_CHECK bool check_gpu_resources(Check *check, Error *error);
MUST_CHECK bool check_must_vectorize(Check *check, Error *error);
MUST_CHECK bool check_stack_limit(Check *check, Error *error);
MUST_CHECK bool check_column_growth(Check *check, Error *error);
MUST_CHECK bool check_work_growth(Check *check, Error *error);

static inline void check_set_judged(Check *check, bool is_judged) {
  check->outcome = is_judged ? RULE_JUDGED : RULE_NOT_JUDGED;
}

// Where to report a loop: at the user's own line, if it lies in a library.
static inline Location location_of_loop(const SourceLoop *loop) {
  Location location = loop->location;
  location.file = loop->own_file;
  location.line = loop->own_line;
  return location;
}
