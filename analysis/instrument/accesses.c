// Adds each load and store to the data structure that it touches.
#include "analysis/instrument/stages.h"
#include "analysis/instrument/work.h"

#define WORD_OF(member) (offsetof(IrstatAccess, member) / IRSTAT_WORD_SIZE)

// One direction of one instruction.
typedef struct {
  Instrumenter *instrumenter;
  Builder *builder;
  LLVMValueRef words;
  LLVMValueRef instruction;
  Access access;
  bool is_known;      // To lie in one variable, so that the runtime need not be asked.
  uint64_t structure; // If it is known.
  uint64_t index;     // Of the access. One that is known has none, unless the cache model needs it.
} Probe;

static LLVMValueRef base_of(LLVMValueRef pointer) {
  enum { DEEPEST = 32 }; // In unreachable code, an instruction may be its own operand.
  for (int depth = 0; depth < DEEPEST; depth++) {
    bool is_derived =
        LLVMIsAGetElementPtrInst(pointer) ||
        (LLVMIsAConstantExpr(pointer) && LLVMGetConstOpcode(pointer) == LLVMGetElementPtr) ||
        (LLVMIsACallInst(pointer) && calls_prefix(pointer, "llvm.threadlocal.address"));
    if (!is_derived)
      break;
    pointer = LLVMGetOperand(pointer, 0);
  }
  return pointer;
}

static uint64_t first_word_of_structure(const Probe *probe, uint64_t structure) {
  return probe->instrumenter->description.counters.count + structure * IRSTAT_FIGURE_COUNT;
}

static uint64_t first_word_of_access(const Probe *probe) {
  const ModuleDescription *description = &probe->instrumenter->description;
  return first_word_of_structure(probe, description->sites.count + description->variables.count) +
         probe->index * (sizeof(IrstatAccess) / IRSTAT_WORD_SIZE);
}

static void add_to_variable(const Probe *probe, LLVMValueRef size) {
  uint64_t first = first_word_of_structure(probe, probe->structure);
  bool stores = probe->access.is_store;
  build_addition(probe->builder, probe->words,
                 first + (stores ? IRSTAT_FIGURE_STORE_OPS : IRSTAT_FIGURE_LOAD_OPS),
                 build_constant(probe->builder, 1));
  build_addition(probe->builder, probe->words,
                 first + (stores ? IRSTAT_FIGURE_BYTES_STORED : IRSTAT_FIGURE_BYTES_LOADED), size);
}

static void ask_runtime(const Probe *probe, LLVMValueRef address, LLVMValueRef size) {
  Builder *builder = probe->builder;
  build_call(builder, probe->access.is_store ? RUNTIME("store") : RUNTIME("load"), builder->nothing,
             OPERANDS(probe->words, build_constant(builder, probe->index), address, size));
}

static bool is_for_cache_model(const Probe *probe) {
  return tracks(probe->instrumenter, IRSTAT_TRACK_LOCALITY);
}

static void touch(const Probe *probe, LLVMValueRef address, LLVMValueRef size) {
  Builder *builder = probe->builder;
  build_call(builder, RUNTIME_V2("touch"), builder->nothing,
             OPERANDS(probe->words, build_constant(builder, probe->index), address, size,
                      build_constant(builder, probe->access.is_store),
                      build_constant(builder, probe->is_known ? probe->structure + 1 : 0)));
}

static LLVMValueRef load_member(const Probe *probe, uint64_t member, LLVMTypeRef type) {
  LLVMValueRef address =
      build_word_address(probe->builder, probe->words, first_word_of_access(probe) + member);
  return LLVMBuildLoad2(probe->builder->ir, type, address, "");
}

// The short cut of abi.h, for an access that touches the same range as it did last time.
static void record_quickly(const Probe *probe, LLVMValueRef address, LLVMValueRef size) {
  Builder *builder = probe->builder;
  LLVMBuilderRef ir = builder->ir;
  LLVMBasicBlockRef done = build_split(builder, probe->instruction);
  LLVMBasicBlockRef within = LLVMInsertBasicBlockInContext(builder->context, done, "");
  LLVMBasicBlockRef hit = LLVMInsertBasicBlockInContext(builder->context, done, "");
  LLVMBasicBlockRef miss = LLVMInsertBasicBlockInContext(builder->context, done, "");
  LLVMValueRef number = LLVMBuildPtrToInt(ir, address, builder->word, "");
  LLVMValueRef offset =
      LLVMBuildSub(ir, number, load_member(probe, WORD_OF(low), builder->word), "");
  LLVMValueRef range = load_member(probe, WORD_OF(size), builder->word);
  build_likely_branch(builder, LLVMBuildICmp(ir, LLVMIntULT, offset, range, ""), within, miss);

  build_at_end(builder, within);
  LLVMValueRef guard =
      LLVMBuildLoad2(ir, builder->word, load_member(probe, WORD_OF(guard), builder->pointer), "");
  LLVMSetOrdering(guard, LLVMAtomicOrderingMonotonic);
  LLVMSetAlignment(guard, IRSTAT_WORD_SIZE);
  LLVMValueRef stamp = load_member(probe, WORD_OF(stamp), builder->word);
  build_likely_branch(builder, LLVMBuildICmp(ir, LLVMIntEQ, guard, stamp, ""), hit, miss);

  build_at_end(builder, hit);
  uint64_t first = first_word_of_access(probe);
  build_addition(builder, probe->words, first + WORD_OF(operations), build_constant(builder, 1));
  build_addition(builder, probe->words, first + WORD_OF(bytes), size);
  LLVMBuildBr(ir, done);

  build_at_end(builder, miss);
  ask_runtime(probe, address, size);
  LLVMBuildBr(ir, done);
}

// An access of no bytes touches nothing, and its address may be anything.
static void record_unless_empty(const Probe *probe, LLVMValueRef address, LLVMValueRef size) {
  Builder *builder = probe->builder;
  build_if(builder, LLVMBuildIsNotNull(builder->ir, size, ""), probe->instruction);
  if (is_for_cache_model(probe))
    touch(probe, address, size);
  else if (probe->is_known)
    add_to_variable(probe, size);
  else
    ask_runtime(probe, address, size);
  build_before(builder, probe->instruction);
}

static void record(const Probe *probe, LLVMValueRef address, LLVMValueRef size) {
  if (!LLVMIsAConstantInt(size) || LLVMIsNull(size))
    record_unless_empty(probe, address, size);
  else if (is_for_cache_model(probe))
    touch(probe, address, size);
  else if (probe->is_known)
    add_to_variable(probe, size);
  else
    record_quickly(probe, address, size);
}

// The lanes of a gather may each lie in another structure.
static void record_each_lane(const Probe *probe) {
  Builder *builder = probe->builder;
  const Access *access = &probe->access;
  for (unsigned i = 0; i < LLVMGetVectorSize(LLVMTypeOf(access->mask)); i++) {
    LLVMValueRef lane = build_constant(builder, i);
    LLVMValueRef size =
        LLVMBuildSelect(builder->ir, LLVMBuildExtractElement(builder->ir, access->mask, lane, ""),
                        build_constant(builder, access->bytes), build_constant(builder, 0), "");
    record_unless_empty(probe, LLVMBuildExtractElement(builder->ir, access->pointer, lane, ""),
                        size);
  }
}

// The lanes before it may lie outside the structure.
static LLVMValueRef first_active_address(Builder *builder, const Access *access) {
  if (access->shape == ACCESS_PACKED)
    return access->pointer;
  LLVMValueRef may_be_poison = LLVMConstNull(LLVMInt1TypeInContext(builder->context));
  LLVMValueRef lane =
      build_intrinsic(builder, "llvm.experimental.cttz.elts", builder->word,
                      LLVMTypeOf(access->mask), OPERANDS(access->mask, may_be_poison));
  if (access->shape == ACCESS_SCATTERED)
    return LLVMBuildExtractElement(builder->ir, access->pointer, lane, "");
  LLVMTypeRef element = LLVMArrayType2(LLVMInt8TypeInContext(builder->context), access->bytes);
  return LLVMBuildGEP2(builder->ir, element, access->pointer, &lane, 1, "");
}

static void record_by_shape(const Probe *probe) {
  Builder *builder = probe->builder;
  const Access *access = &probe->access;
  LLVMValueRef bytes = build_constant(builder, access->bytes);
  build_before(builder, probe->instruction);
  if (access->shape == ACCESS_RANGE) {
    record(probe, access->pointer, build_word(builder, access->length));
  } else if (access->shape == ACCESS_WHOLE) {
    record(probe, access->pointer,
           access->is_scalable ? LLVMBuildMul(builder->ir, bytes, build_vscale(builder), "")
                               : bytes);
  } else if (access->shape == ACCESS_SCATTERED && !access->is_scalable &&
             (!probe->is_known || is_for_cache_model(probe))) {
    record_each_lane(probe);
  } else {
    LLVMValueRef lanes = build_active_lanes(builder, access->mask);
    LLVMValueRef size = LLVMBuildMul(builder->ir, bytes, lanes, "");
    record(probe, first_active_address(builder, access), size);
  }
}

void instrument_accesses(Instrumenter *instrumenter, InstrumentedBody *body) {
  for (size_t i = 0; i < body->count; i++) {
    Work work = work_of(body->instructions[i], instrumenter->layout);
    for (size_t side = 0; side < work.access_count; side++) {
      Probe probe = {instrumenter, &instrumenter->builder, body_words(instrumenter, body),
                     body->instructions[i], .access = work.accesses[side]};
      if (LLVMGetPointerAddressSpace(LLVMTypeOf(probe.access.pointer)) != 0)
        continue; // As through x86's segment registers: the runtime cannot place the address.
      LLVMValueRef base = base_of(probe.access.pointer);
      size_t variable = 0;
      probe.is_known = interner_find(&instrumenter->variables, KEY_OF(base), &variable);
      probe.structure = structure_of_variable(instrumenter, variable);
      if (!probe.is_known || is_for_cache_model(&probe))
        probe.index = describe_access(&instrumenter->description,
                                      location_of_instruction(probe.instruction, body->definition));
      record_by_shape(&probe);
    }
  }
}
