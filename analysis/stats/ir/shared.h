// The work that the IR analyses of one job do only once per input.
#pragma once

#include "analysis/ir/census.h"
#include "analysis/ir/definitions.h"
#include "analysis/stats/analysis.h"

// For Plan.cost: reading and verifying the module outweighs any walk over it.
enum { COST_OF_READING_IR = 60 };

typedef struct {
  Definitions definitions;
  Census *censuses; // One for each definition.
} Survey;

// The input's module, verified. Other analyses see it too, so do not change it.
MUST_CHECK LLVMModuleRef shared_module(Mapping *mapping, Error *error);
// The survey of that module.
MUST_CHECK const Survey *shared_survey(Mapping *mapping, Error *error);
