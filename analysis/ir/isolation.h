// Gives each function a module to itself, as `llvm-extract -func` does, in n log n time for all.
//
// A child process forks, drops one half of the bodies in each branch, and goes on so until one is
// left. The branches run one after the other, in the module's order.
#pragma once

#include "analysis/base/child.h"
#include "analysis/ir/definitions.h"

#include <llvm-c/TargetMachine.h>

typedef struct {
  LLVMModuleRef module;
  LLVMValueRef function; // Its only definition.
  LLVMTargetMachineRef machine;
} Isolated;

// Runs in a process of its own, which ends afterwards.
typedef bool IsolatedWork(const Isolated *isolated, const void *context, Buffer *output,
                          Error *error);

typedef struct {
  Child child;
  size_t next;
} Isolation;

void isolation_free(Isolation *isolation);
// The module is left as it is.
MUST_CHECK bool isolation_start(Isolation *isolation, LLVMModuleRef module, Definitions definitions,
                                IsolatedWork *work, const void *context, Error *error);
// Runs the work for one definition. Indexes must rise; the work does not run for those passed over.
MUST_CHECK bool isolation_run(Isolation *isolation, size_t index, Buffer *output, Error *error);
