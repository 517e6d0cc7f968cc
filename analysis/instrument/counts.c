// Gives a counter to each stretch: a run of instructions that all execute if the first does.
#include "analysis/instrument/stages.h"
#include "analysis/instrument/work.h"
#include "analysis/ir/llvm.h"

#include <llvm-c/DebugInfo.h>

typedef struct {
  Instrumenter *instrumenter;
  InstrumentedBody *body;
  Counted *counted; // For each instruction.
  // The current stretch.
  Worth worth;
  size_t first;
  LLVMValueRef start; // Its first instruction that code can be put before.
} Counting;

static void tallies_add(uint64_t *tallies, const Tally *tally) {
  tallies[IRSTAT_TALLY_LOADS] += tally->loads;
  tallies[IRSTAT_TALLY_STORES] += tally->stores;
  tallies[IRSTAT_TALLY_BYTES_LOADED] += tally->bytes_loaded;
  tallies[IRSTAT_TALLY_BYTES_STORED] += tally->bytes_stored;
  tallies[IRSTAT_TALLY_FLOPS] += tally->flops;
  tallies[IRSTAT_TALLY_OPS] += tally->ops;
  tallies[IRSTAT_TALLY_COND_BRANCHES] += tally->cond_branches;
  tallies[IRSTAT_TALLY_CALLS] += tally->calls;
}

uint64_t count_here(Instrumenter *instrumenter, const InstrumentedBody *body, const Worth *worth,
                    LLVMValueRef amount) {
  uint64_t counter = describe_counter(&instrumenter->description, worth);
  if (body->path_counters)
    build_addition(&instrumenter->builder, body->path_counters, counter - body->first_counter,
                   amount);
  else
    build_addition(&instrumenter->builder, body->words, counter, amount);
  return counter;
}

// What is known only at run time gets a counter of its own.
static void count_amount(const Counting *counting, size_t index, const Worth *worth,
                         LLVMValueRef amount) {
  Instrumenter *instrumenter = counting->instrumenter;
  LLVMMetadataRef location = LLVMInstructionGetDebugLoc(counting->body->instructions[index]);
  uint64_t counter = count_here(instrumenter, counting->body, worth, amount);
  describe_part(&instrumenter->description, counter,
                frame_at(instrumenter, counting->body, location), counting->counted[index].loop,
                worth->tallies);
}

static void count_transfer(const Counting *counting, size_t index, const Work *work) {
  static const struct {
    IrstatTally calls, bytes;
  } kinds[] = {
      [TRANSFER_SET] = {IRSTAT_TALLY_MEMSET_CALLS, IRSTAT_TALLY_MEMSET_BYTES},
      [TRANSFER_COPY] = {IRSTAT_TALLY_MEMCPY_CALLS, IRSTAT_TALLY_MEMCPY_BYTES},
      [TRANSFER_MOVE] = {IRSTAT_TALLY_MEMMOVE_CALLS, IRSTAT_TALLY_MEMMOVE_BYTES},
  };
  uint64_t *tallies = counting->counted[index].tallies;
  IrstatTally bytes = kinds[work->transfer].bytes;
  tallies[kinds[work->transfer].calls]++;
  LLVMValueRef length = build_word(&counting->instrumenter->builder, work->accesses[0].length);
  if (LLVMIsAConstantInt(length) && LLVMConstIntGetZExtValue(length) <= UINT32_MAX) {
    tallies[bytes] += LLVMConstIntGetZExtValue(length);
    return;
  }
  Worth worth = {0};
  worth.tallies[bytes] = 1;
  count_amount(counting, index, &worth, length);
}

static void count_amounts(const Counting *counting, size_t index, const Work *work) {
  Builder *builder = &counting->instrumenter->builder;
  const Access *access = &work->accesses[0];
  build_before(builder, counting->body->instructions[index]);
  if (work->transfer != TRANSFER_NONE)
    count_transfer(counting, index, work);
  if (access->mask) {
    Worth worth = {0};
    worth.tallies[access->is_store ? IRSTAT_TALLY_BYTES_STORED : IRSTAT_TALLY_BYTES_LOADED] =
        access->bytes;
    count_amount(counting, index, &worth, build_active_lanes(builder, access->mask));
  }
  if (memcmp(&work->scaled, &(Tally){0}, sizeof(Tally)) != 0) {
    Worth worth = {0};
    tallies_add(worth.tallies, &work->scaled);
    count_amount(counting, index, &worth, build_vscale(builder));
  }
}

// After exit, longjmp or an exception the rest does not run, and after fork or setjmp it runs
// twice.
static bool ends_stretch(LLVMValueRef instruction) {
  if (!LLVMIsACallInst(instruction))
    return LLVMIsATerminatorInst(instruction) != NULL;
  return !call_has_attribute(instruction, "willreturn") ||
         !call_has_attribute(instruction, "nounwind") ||
         call_has_attribute(instruction, "returns_twice");
}

static void end_stretch(Counting *counting, size_t end) {
  Instrumenter *instrumenter = counting->instrumenter;
  Worth *worth = &counting->worth;
  bool never_runs = LLVMIsAUnreachableInst(counting->start) && opcode_total(&worth->opcodes) == 1;
  if (!never_runs) {
    for (size_t i = counting->first; i < end; i++)
      for (size_t tally = 0; tally < IRSTAT_TALLY_COUNT; tally++)
        worth->tallies[tally] += counting->counted[i].tallies[tally];
    worth->tallies[IRSTAT_TALLY_INVOCATIONS] = counting->first == 0;
    build_before(&instrumenter->builder, counting->start);
    uint64_t counter =
        count_here(instrumenter, counting->body, worth, build_constant(&instrumenter->builder, 1));
    for (size_t i = counting->first; i < end; i++)
      counting->counted[i].counter = counter + 1;
  }
  *worth = (Worth){0};
  counting->first = end;
  counting->start = NULL;
}

static bool count_stretches(Counting *counting, const BodyLoops *loops, Error *error) {
  const InstrumentRequest *request = counting->instrumenter->request;
  const InstrumentedBody *body = counting->body;
  bool is_leaving = false;
  bool has_opaque_work = false;
  for (size_t i = 0; i < body->count; i++) {
    LLVMValueRef instruction = body->instructions[i];
    Work work = work_of(instruction, counting->instrumenter->layout);
    unsigned opcode = 0;
    counting->counted[i].loop = loop_around(loops, instruction);
    if (work.is_nothing)
      continue;
    if (!opcode_of(instruction, &opcode, error))
      return false;
    counting->worth.opcodes.values[opcode]++;
    tallies_add(counting->counted[i].tallies, &work.fixed);
    has_opaque_work |= work.is_opaque;
    if (opcode == OPCODE_PHI || opcode == OPCODE_LandingPad || body_is_hoisted(body, instruction))
      continue;
    if (!counting->start)
      counting->start = instruction;
    count_amounts(counting, i, &work);
    is_leaving = opcode != OPCODE_Ret && (is_leaving || is_guaranteed_tail_call(instruction));
    if (!is_leaving && ends_stretch(instruction))
      end_stretch(counting, i + 1);
  }
  if (has_opaque_work)
    request->warn(request->context, body->definition.name,
                  "has intrinsics whose loads, stores or flops are not counted");
  return true;
}

// A function that is not selected comes here only to take its place in the call paths.
bool instrument_counts(Instrumenter *instrumenter, InstrumentedBody *body, Error *error) {
  ModuleDescription *description = &instrumenter->description;
  bool has_paths = tracks(instrumenter, IRSTAT_TRACK_STACKS);
  SCOPED(arena_free) Arena arena = {0};
  SCOPED(body_loops_free) BodyLoops loops = {0};
  Counting counting = {instrumenter, body,
                       .counted = ARENA_NEW(&arena, Counted, body->count, error)};
  if (!counting.counted)
    return false;
  if (has_paths && description->functions.count == IRSTAT_MOST_FUNCTIONS)
    return FAIL(error, ERROR_ANALYSIS_FAILED, "track=stacks takes at most %d functions in a module",
                IRSTAT_MOST_FUNCTIONS);
  describe_function(description, body->definition.name, location_of_function(body->definition));
  body->first_counter = description->counters.count;
  body->first_call = description->calls.count;
  interner_free(&instrumenter->locations);
  instrumenter->frames.count = 0;
  body_words(instrumenter, body);
  if (has_paths)
    paths_enter(instrumenter, body);
  if (body->is_selected && (!body_loops_find(instrumenter, body, &loops, error) ||
                            !count_stretches(&counting, &loops, error)))
    return false;
  body_loops_describe(instrumenter, body, &loops, counting.counted);
  if (!describe_details(instrumenter, body, counting.counted, error))
    return false;
  if (has_paths)
    paths_follow_calls(instrumenter, body);
  return true;
}
