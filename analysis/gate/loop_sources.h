// The source text of the loops that one witness tells of.
#pragma once

#include "analysis/gate/builds.h"
#include "analysis/gate/loop_text.h"

typedef ARRAY(size_t) Numbers;

typedef struct {
  const Builds *builds;
  Numbers changed[SIDE_COUNT]; // The loops of the functions whose loops differ between the builds.
  LoopText *texts[SIDE_COUNT]; // For each loop. Only the changed ones have words.
  Arena arena;
} LoopSources;

void loop_sources_free(LoopSources *sources);
// It takes both witnesses, so that each build's inputs are searched once. If they cannot be, that
// sets `failure`, and the loops have no words.
MUST_CHECK bool loop_sources_read(LoopSources *const both[2], const BuildResults sides[SIDE_COUNT],
                                  Error *failure, Error *error);
