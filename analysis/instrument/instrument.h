// Rewrites a module so that running it writes a profile, by the interface of
// analysis/runtime/abi.h.
#pragma once

#include "analysis/ir/definitions.h"
#include "analysis/runtime/format.h"

#include <llvm-c/TargetMachine.h>

typedef struct {
  LLVMModuleRef module;
  LLVMTargetMachineRef machine;
  bool was_for_lto; // So it has been optimized as a link of it alone would.
} Instrumentable;

// Refuses a module that is already instrumented, or whose target cannot run the runtime. Otherwise
// gives one that is position-independent, with its coroutines split. `module` is used up.
MUST_CHECK bool instrument_prepare(LLVMModuleRef module, Arena *arena, Instrumentable *prepared,
                                   Error *error);

typedef struct {
  Text module_name;
  IrstatTrack track;
  Definitions selected; // In the module's order.
  // Told of each selected function whose figures will be short: "FUNCTION PREDICATE".
  void (*warn)(void *context, Text function, const char *predicate);
  void *context;
} InstrumentRequest;

// The result has passed the verifier.
MUST_CHECK bool instrument_module(LLVMModuleRef module, const InstrumentRequest *request,
                                  Error *error);
