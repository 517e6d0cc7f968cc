// Gives a counter to each stretch: a run of instructions that all execute if the first does.
#include "analysis/instrument/stages.h"
#include "analysis/instrument/work.h"
#include "analysis/ir/llvm.h"

typedef struct {
  Worth worth;
  LLVMValueRef start; // Its first instruction that code can be put before.
} Stretch;

static void worth_add(Worth *worth, const Tally *tally) {
  worth->tallies[IRSTAT_TALLY_LOADS] += tally->loads;
  worth->tallies[IRSTAT_TALLY_STORES] += tally->stores;
  worth->tallies[IRSTAT_TALLY_BYTES_LOADED] += tally->bytes_loaded;
  worth->tallies[IRSTAT_TALLY_BYTES_STORED] += tally->bytes_stored;
  worth->tallies[IRSTAT_TALLY_FLOPS] += tally->flops;
  worth->tallies[IRSTAT_TALLY_OPS] += tally->ops;
  worth->tallies[IRSTAT_TALLY_COND_BRANCHES] += tally->cond_branches;
  worth->tallies[IRSTAT_TALLY_CALLS] += tally->calls;
}

static void count(Instrumenter *instrumenter, const InstrumentedBody *body, const Worth *worth,
                  LLVMValueRef amount) {
  build_addition(&instrumenter->builder, body->words,
                 describe_counter(&instrumenter->description, worth), amount);
}

static void count_transfer(Instrumenter *instrumenter, const InstrumentedBody *body,
                           const Work *work, Stretch *stretch) {
  static const struct {
    IrstatTally calls, bytes;
  } tallies[] = {
      [TRANSFER_SET] = {IRSTAT_TALLY_MEMSET_CALLS, IRSTAT_TALLY_MEMSET_BYTES},
      [TRANSFER_COPY] = {IRSTAT_TALLY_MEMCPY_CALLS, IRSTAT_TALLY_MEMCPY_BYTES},
      [TRANSFER_MOVE] = {IRSTAT_TALLY_MEMMOVE_CALLS, IRSTAT_TALLY_MEMMOVE_BYTES},
  };
  IrstatTally bytes = tallies[work->transfer].bytes;
  stretch->worth.tallies[tallies[work->transfer].calls]++;
  LLVMValueRef length = build_word(&instrumenter->builder, work->accesses[0].length);
  if (LLVMIsAConstantInt(length) && LLVMConstIntGetZExtValue(length) <= UINT32_MAX) {
    stretch->worth.tallies[bytes] += LLVMConstIntGetZExtValue(length);
    return;
  }
  Worth worth = {0};
  worth.tallies[bytes] = 1;
  count(instrumenter, body, &worth, length);
}

// What is known only at run time gets a counter of its own.
static void count_amounts(Instrumenter *instrumenter, const InstrumentedBody *body,
                          LLVMValueRef instruction, const Work *work, Stretch *stretch) {
  Builder *builder = &instrumenter->builder;
  const Access *access = &work->accesses[0];
  build_before(builder, instruction);
  if (work->transfer != TRANSFER_NONE)
    count_transfer(instrumenter, body, work, stretch);
  if (access->mask) {
    Worth worth = {0};
    worth.tallies[access->is_store ? IRSTAT_TALLY_BYTES_STORED : IRSTAT_TALLY_BYTES_LOADED] =
        access->bytes;
    count(instrumenter, body, &worth, build_active_lanes(builder, access->mask));
  }
  if (memcmp(&work->scaled, &(Tally){0}, sizeof(Tally)) != 0) {
    Worth worth = {0};
    worth_add(&worth, &work->scaled);
    count(instrumenter, body, &worth, build_vscale(builder));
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

static void end_stretch(Instrumenter *instrumenter, const InstrumentedBody *body,
                        Stretch *stretch) {
  bool never_runs =
      LLVMIsAUnreachableInst(stretch->start) && opcode_total(&stretch->worth.opcodes) == 1;
  if (!never_runs) {
    build_before(&instrumenter->builder, stretch->start);
    count(instrumenter, body, &stretch->worth, build_constant(&instrumenter->builder, 1));
  }
  *stretch = (Stretch){0};
}

bool instrument_counts(Instrumenter *instrumenter, InstrumentedBody *body, Error *error) {
  describe_function(&instrumenter->description, body->definition.name,
                    location_of_function(body->definition));
  body_words(instrumenter, body);
  Stretch stretch = {.worth.tallies[IRSTAT_TALLY_INVOCATIONS] = 1};
  bool is_leaving = false;
  bool has_opaque_work = false;
  for (size_t i = 0; i < body->count; i++) {
    LLVMValueRef instruction = body->instructions[i];
    Work work = work_of(instruction, instrumenter->layout);
    unsigned opcode = 0;
    if (work.is_nothing)
      continue;
    if (!opcode_of(instruction, &opcode, error))
      return false;
    stretch.worth.opcodes.values[opcode]++;
    worth_add(&stretch.worth, &work.fixed);
    has_opaque_work |= work.is_opaque;
    if (opcode == OPCODE_PHI || opcode == OPCODE_LandingPad || body_is_hoisted(body, instruction))
      continue;
    if (!stretch.start)
      stretch.start = instruction;
    count_amounts(instrumenter, body, instruction, &work, &stretch);
    is_leaving = opcode != OPCODE_Ret && (is_leaving || is_guaranteed_tail_call(instruction));
    if (!is_leaving && ends_stretch(instruction))
      end_stretch(instrumenter, body, &stretch);
  }
  if (has_opaque_work)
    instrumenter->request->warn(instrumenter->request->context, body->definition.name,
                                "has intrinsics whose loads, stores or flops are not counted");
  return true;
}
