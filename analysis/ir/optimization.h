// A pass pipeline, with what is done to a module before it.
#pragma once

#include "analysis/ir/optimize.h"

typedef struct {
  const char *pipeline;
  const char *cpu; // If set, it replaces each function's own.
  bool drops_optnone;
  const char *key; // The same for optimizations that do the same.
} Optimization;

// Does all but run the pipeline. A `cpu` that the machine does not know is an error.
MUST_CHECK bool optimization_prepare(const Optimization *optimization, LLVMModuleRef module,
                                     LLVMTargetMachineRef machine, Error *error);
MUST_CHECK bool optimization_run(const Optimization *optimization, LLVMModuleRef module,
                                 LLVMTargetMachineRef machine, Error *error);
