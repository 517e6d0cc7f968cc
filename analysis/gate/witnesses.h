// The two witnesses together, and how what one says of a function is found in the other.
#pragma once

#include "analysis/gate/builds.h"

typedef struct {
  Builds remarks;
  Builds code;
  Error source_failure; // Why the sources could not be read, if they were wanted.
} Witnesses;

void witnesses_free(Witnesses *witnesses);
// Loads both, and pairs their functions and loops.
MUST_CHECK bool witnesses_load(const BuildResults sides[SIDE_COUNT], Witnesses *witnesses,
                               Error *error);

// Whether both builds have machine code that gives this evidence.
static inline bool witnesses_compare_code(const Witnesses *witnesses, Evidence kind) {
  return witnesses->code.of[SIDE_BASE].evidence & witnesses->code.of[SIDE_HEAD].evidence & kind;
}

// For a function of the head: its partner, if both have this evidence, and they are not just copies
// of a pair that is judged elsewhere. Otherwise NULL.
const Function *judged_partner(const Builds *builds, const Function *head, Evidence kind);
// For a function as the remarks tell of it: whether its machine code is compared in this respect.
bool is_seen_in_code(const Witnesses *witnesses, Side side, const Function *function,
                     Evidence kind);

// The loop of the function's twin that is at the same line, and is vectorized or else is scalar.
// `twins` is the twin's witness. NULL if there is none.
const SourceLoop *twin_loop(const Builds *twins, Side side, const Function *function,
                            const SourceLoop *loop, bool is_vectorized);

// loop_pairs.c
MUST_CHECK bool witnesses_pair_loops(Witnesses *witnesses, const BuildResults sides[SIDE_COUNT],
                                     Error *error);
