// What the analyses that optimize have in common: the `pipeline` parameter, and its results.
#pragma once

#include "analysis/ir/isolation.h"
#include "analysis/stats/ir/shared.h"

// For Plan.cost.
enum { COST_OF_OPTIMIZING = 1000, COST_OF_LOWERING = 1500, COST_OF_ISOLATING = 6000 };

extern const Parameter pipeline_parameters[1];
// The settings are the pipeline, as a string.
MUST_CHECK bool prepare_pipeline(const Arguments *arguments, Arena *arena, const void **settings,
                                 Error *error);

// Called with the output of the IsolatedWork for one function.
typedef bool OutputHandler(Mapping *mapping, Text function, Text output, Error *error);

// Runs `work` on each function in isolation, with the pipeline as its context. A function that
// fails does so alone.
MUST_CHECK bool map_isolated(Mapping *mapping, IsolatedWork *work, OutputHandler *handle,
                             Error *error);
