// The work that the IR analyses of one job do only once per input.
#pragma once

#include "analysis/census/module_census.h"
#include "analysis/ir/hashes.h"
#include "analysis/ir/optimization.h"
#include "analysis/stats/analysis.h"

// For Plan.cost: reading and verifying the module outweighs any walk over it.
enum { COST_OF_READING_IR = 60, COST_OF_PRINTING_IR = 150 };

// The pipeline that leaves the module unoptimized.
#define AS_GIVEN ""

// The plan of an analysis that needs nothing but the census of the module as given.
#define CENSUS_PLAN {.reads = READS_IR, .cost = COST_OF_READING_IR, .direct = true}

// Below, `pipeline` is AS_GIVEN or pipeline_of(mapping).

// The input's module, verified, after the pipeline. Other analyses see it too, so do not change it.
MUST_CHECK LLVMModuleRef shared_module(Mapping *mapping, const char *pipeline, Error *error);
// Taken by the direct reader where the job allows that and the reader is sure, and else by LLVM.
MUST_CHECK const ModuleCensus *shared_census(Mapping *mapping, const char *pipeline, Error *error);
MUST_CHECK const Hashes *shared_hashes(Mapping *mapping, const char *pipeline, Error *error);
// Of the module as given. `*census` has the same functions.
MUST_CHECK const Fingerprints *shared_fingerprints(Mapping *mapping, const ModuleCensus **census,
                                                   Error *error);
// The unoptimized module, as `llvm-dis -` prints it.
MUST_CHECK const Text *shared_text(Mapping *mapping, Error *error);

// What names the Optimization of an analysis whose settings come from prepare_pipeline, or that has
// none.
static inline const char *pipeline_of(const Mapping *mapping) {
  return mapping->settings ? ((const Optimization *)mapping->settings)->key : AS_GIVEN;
}

// For an analysis that optimizes the module by itself.
void warn_if_no_back_end(Mapping *mapping, LLVMModuleRef module);
