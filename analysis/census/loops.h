// Natural loops, as LLVM's LoopInfo finds them: one per header, and none for an irreducible cycle.
#pragma once

#include "analysis/census/dominators.h"

typedef struct {
  uint32_t outermost;
  uint32_t max_depth;
} LoopCounts;

MUST_CHECK bool loops_count(const FlowGraph *graph, const Dominators *dominators,
                            LoopCounts *counts, Error *error);
