// The state of instrumenting one module, and the stages in order. A thread's words hold the
// counters, then the structures, then the accesses, so each stage needs the totals of those before.
#pragma once

#include "analysis/instrument/builder.h"
#include "analysis/instrument/description.h"
#include "analysis/instrument/instrument.h"
#include "analysis/runtime/abi.h"

#include <llvm-c/Target.h>

#define RUNTIME(name) IRSTAT_ENTRY_PREFIX name

// A function that can take instrumentation.
typedef struct {
  Definition definition;
  bool is_selected;
  LLVMValueRef *instructions; // Its own, in order: none that a stage added.
  size_t count;
  // From body_words.
  LLVMValueRef words;
  LLVMValueRef prologue_end; // What is built before it runs once, ahead of the function's own code.
} InstrumentedBody;

typedef struct {
  const InstrumentRequest *request;
  Builder builder;
  LLVMTargetDataRef layout;
  Arena arena;
  ARRAY(InstrumentedBody) bodies;
  ModuleDescription description;
  Locals locals;
  Interner sites;              // Calls, under their indexes in the description.
  Interner variables;          // Globals and allocas, likewise.
  ARRAY(LLVMValueRef) globals; // Constants of the type IrstatGlobal.
  LLVMValueRef record;         // The IrstatModule.
  LLVMValueRef slot;
} Instrumenter;

MUST_CHECK bool bodies_find(Instrumenter *instrumenter, Error *error);
MUST_CHECK bool describe_sites(Instrumenter *instrumenter, Error *error);
MUST_CHECK bool describe_globals(Instrumenter *instrumenter, Error *error);
MUST_CHECK bool instrument_counts(Instrumenter *instrumenter, InstrumentedBody *body, Error *error);
void instrument_heap(Instrumenter *instrumenter, InstrumentedBody *body);
MUST_CHECK bool instrument_stack(Instrumenter *instrumenter, InstrumentedBody *body, Error *error);
void instrument_accesses(Instrumenter *instrumenter, InstrumentedBody *body);

// The running thread's words. The first call adds the code that fetches them, and moves the
// builder.
LLVMValueRef body_words(Instrumenter *instrumenter, InstrumentedBody *body);
// Whether body_words has left the instruction ahead of that code, as it does a fixed-size alloca.
bool body_is_hoisted(const InstrumentedBody *body, LLVMValueRef instruction);
// Whether it is a call that nothing may come between and the return.
bool is_guaranteed_tail_call(LLVMValueRef instruction);

static inline bool tracks_data(const Instrumenter *instrumenter) {
  return instrumenter->request->track == IRSTAT_TRACK_DATA;
}

// The number among the module's structures, where the sites come first.
static inline uint64_t structure_of_variable(const Instrumenter *instrumenter, size_t variable) {
  return instrumenter->description.sites.count + variable;
}

static inline bool is_call(LLVMValueRef instruction) {
  return LLVMIsACallInst(instruction) || LLVMIsAInvokeInst(instruction);
}

static inline bool calls_prefix(LLVMValueRef instruction, const char *prefix) {
  LLVMValueRef callee = direct_callee(instruction);
  return callee && text_starts_with(name_of(callee), text_of(prefix));
}
