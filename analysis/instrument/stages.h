// The state of instrumenting one module, and the stages in order. A thread's words hold the
// counters, then the structures, then the accesses, so each stage needs the totals of those before.
#pragma once

#include "analysis/instrument/builder.h"
#include "analysis/instrument/description.h"
#include "analysis/instrument/instrument.h"
#include "analysis/runtime/abi.h"

#include <llvm-c/Target.h>

#define RUNTIME(name) "irstat_v1_" name
#define RUNTIME_V2(name) "irstat_v2_" name

// A function that can take instrumentation.
typedef struct {
  Definition definition;
  bool is_selected;
  LLVMValueRef *instructions; // Its own, in order: none that a stage added.
  size_t count;
  // From body_words.
  LLVMValueRef words;
  LLVMValueRef prologue_end; // What is built before it runs once, ahead of the function's own code.
  uint64_t first_counter, first_call; // In the description.
  // With track=stacks, from paths_enter.
  LLVMValueRef path_counters, current_call, caller, entering;
} InstrumentedBody;

// What instrument_counts found for one of a body's instructions.
typedef struct {
  uint64_t counter; // An optional index, as format.h has them: that of its stretch.
  uint64_t loop;    // Another: the innermost loop around it.
  uint64_t tallies[IRSTAT_TALLY_COUNT]; // Its share of the counter's.
} Counted;

// A function's loops, each after those around it.
typedef struct {
  ARRAY(struct BodyLoop) loops;
  Interner blocks;
  uint64_t *loop_of_block; // Optional indexes among the module's loops.
  Arena arena;
} BodyLoops;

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
  Interner locations;     // DILocations of the current body.
  ARRAY(uint64_t) frames; // In the description, by the numbers of `locations`.
} Instrumenter;

MUST_CHECK bool bodies_find(Instrumenter *instrumenter, Error *error);
MUST_CHECK bool describe_sites(Instrumenter *instrumenter, Error *error);
MUST_CHECK bool describe_globals(Instrumenter *instrumenter, Error *error);
// This also describes the function, with its loops and calls.
MUST_CHECK bool instrument_counts(Instrumenter *instrumenter, InstrumentedBody *body, Error *error);
void instrument_heap(Instrumenter *instrumenter, InstrumentedBody *body);
MUST_CHECK bool instrument_stack(Instrumenter *instrumenter, InstrumentedBody *body, Error *error);
void instrument_accesses(Instrumenter *instrumenter, InstrumentedBody *body);

// ---- The parts of instrument_counts

// counts.c: describes a counter, and adds `amount` to it where the builder is. Gives its index.
uint64_t count_here(Instrumenter *instrumenter, const InstrumentedBody *body, const Worth *worth,
                    LLVMValueRef amount);

// loops.c. The first also counts their entries. The second needs the counters of their headers.
void body_loops_free(BodyLoops *loops);
MUST_CHECK bool body_loops_find(Instrumenter *instrumenter, const InstrumentedBody *body,
                                BodyLoops *loops, Error *error);
void body_loops_describe(Instrumenter *instrumenter, const InstrumentedBody *body, BodyLoops *loops,
                         const Counted *counted);
uint64_t loop_around(const BodyLoops *loops, LLVMValueRef instruction);

// details.c. With no location, the frame is the function's, with no line.
uint64_t frame_at(Instrumenter *instrumenter, const InstrumentedBody *body,
                  LLVMMetadataRef location);
MUST_CHECK bool describe_details(Instrumenter *instrumenter, const InstrumentedBody *body,
                                 const Counted *counted, Error *error);

// wrappers.c: how many of a call's frames return its result, from the innermost out.
uint64_t count_returning_frames(LLVMValueRef call);

// paths.c: before and after the counters are added.
void paths_enter(Instrumenter *instrumenter, InstrumentedBody *body);
void paths_follow_calls(Instrumenter *instrumenter, const InstrumentedBody *body);

// ---- Bodies

// The running thread's words. The first call adds the code that fetches them, and moves the
// builder.
LLVMValueRef body_words(Instrumenter *instrumenter, InstrumentedBody *body);
// Whether body_words has left the instruction ahead of that code, as it does a fixed-size alloca.
bool body_is_hoisted(const InstrumentedBody *body, LLVMValueRef instruction);
// Whether it is a call that nothing may come between and the return.
bool is_guaranteed_tail_call(LLVMValueRef instruction);

static inline bool tracks_data(const Instrumenter *instrumenter) {
  return instrumenter->request->track != IRSTAT_TRACK_COUNTS;
}

static inline bool tracks(const Instrumenter *instrumenter, IrstatTrack track) {
  return instrumenter->request->track == track;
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
