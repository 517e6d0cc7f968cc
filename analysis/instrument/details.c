// Describes what each counter stands for: its source lines, its operations and its calls.
#include "analysis/instrument/stages.h"
#include "analysis/instrument/work.h"

#include <llvm-c/DebugInfo.h>
#include <stdio.h>

// ---- Frames

static uint64_t frame_of_function(ModuleDescription *description, const InstrumentedBody *body,
                                  bool has_line) {
  SourceLocation place = location_of_function(body->definition);
  place.line = has_line ? place.line : 0;
  return describe_frame(description, place, 0, false);
}

uint64_t frame_at(Instrumenter *instrumenter, const InstrumentedBody *body,
                  LLVMMetadataRef location) {
  ModuleDescription *description = &instrumenter->description;
  if (!location)
    return frame_of_function(description, body, false);
  SCOPED(array_free) ARRAY(LLVMMetadataRef) unknown = {0};
  size_t number = 0;
  for (; location && !interner_find(&instrumenter->locations, KEY_OF(location), &number);
       location = LLVMDILocationGetInlinedAt(location))
    if (!ARRAY_PUSH(&unknown, location, &description->failure))
      return 0;
  uint64_t outer = location ? instrumenter->frames.items[number] + 1 : 0;
  while (unknown.count > 0) {
    location = unknown.items[--unknown.count];
    uint64_t frame = describe_frame(description, location_of_frame(location, body->definition),
                                    outer, is_library_frame(location));
    if (!ARRAY_PUSH(&instrumenter->frames, frame, &description->failure) ||
        !interner_add(&instrumenter->locations, KEY_OF(location), &number, &description->failure))
      return 0;
    outer = frame + 1;
  }
  return outer - 1;
}

// ---- Operations

typedef struct {
  uint64_t opcode, intrinsic, element, lanes;
} Operation;

// What a store stores and a comparison compares, and otherwise the result.
static LLVMTypeRef type_worked_on(LLVMValueRef instruction) {
  bool is_operand = LLVMIsAStoreInst(instruction) || LLVMIsACmpInst(instruction) ||
                    calls_prefix(instruction, "llvm.vector.reduce.") ||
                    (LLVMGetTypeKind(LLVMTypeOf(instruction)) == LLVMVoidTypeKind &&
                     calls_prefix(instruction, "llvm.masked."));
  unsigned operand =
      calls_prefix(instruction, "llvm.vector.reduce.") ? LLVMGetNumArgOperands(instruction) - 1 : 0;
  return LLVMTypeOf(is_operand ? LLVMGetOperand(instruction, operand) : instruction);
}

static uint64_t describe_element(ModuleDescription *description, LLVMTypeRef type) {
  static const char *const names[] = {
      [LLVMVoidTypeKind] = "",         [LLVMHalfTypeKind] = "half",
      [LLVMBFloatTypeKind] = "bfloat", [LLVMFloatTypeKind] = "float",
      [LLVMDoubleTypeKind] = "double", [LLVMX86_FP80TypeKind] = "x86_fp80",
      [LLVMFP128TypeKind] = "fp128",   [LLVMPPC_FP128TypeKind] = "ppc_fp128",
      [LLVMPointerTypeKind] = "ptr",   [LLVMStructTypeKind] = "struct",
      [LLVMArrayTypeKind] = "array"};
  LLVMTypeKind kind = LLVMGetTypeKind(type);
  if (kind != LLVMIntegerTypeKind)
    return describe_name(description,
                         text_of(kind < COUNT_OF(names) && names[kind] ? names[kind] : "other"));
  char integer[sizeof "i4294967295"];
  (void)snprintf(integer, sizeof integer, "i%u", LLVMGetIntTypeWidth(type));
  return describe_name(description, text_of(integer));
}

static bool operation_of(ModuleDescription *description, LLVMValueRef instruction,
                         Operation *operation, Error *error) {
  LLVMTypeRef type = type_worked_on(instruction);
  LLVMTypeKind kind = LLVMGetTypeKind(type);
  bool is_vector = kind == LLVMVectorTypeKind || kind == LLVMScalableVectorTypeKind;
  LLVMValueRef callee = direct_callee(instruction);
  unsigned intrinsic = callee && LLVMIsAFunction(callee) ? LLVMGetIntrinsicID(callee) : 0;
  Text name = intrinsic ? name_of(callee) : TEXT("");
  // An overloaded intrinsic's symbol ends in its types, which have columns of their own.
  while (intrinsic && memrchr(name.data, '.', name.size)) {
    size_t shorter = (size_t)((const char *)memrchr(name.data, '.', name.size) - name.data);
    if (shorter <= strlen("llvm") || LLVMLookupIntrinsicID(name.data, shorter) != intrinsic)
      break;
    name.size = shorter;
  }
  unsigned opcode = 0;
  if (!opcode_of(instruction, &opcode, error))
    return false;
  operation->opcode = opcode;
  operation->intrinsic = describe_name(description, name);
  operation->element = describe_element(description, is_vector ? LLVMGetElementType(type) : type);
  operation->lanes = is_vector ? LLVMGetVectorSize(type) : 1;
  return true;
}

// ---- Stretches

typedef struct {
  uint64_t numbers[IRSTAT_TALLY_COUNT];
} Sum;

// Sums under the bytes of their keys.
typedef struct {
  Interner keys;
  ARRAY(Sum) sums;
} Sums;

static void sums_free(Sums *sums) {
  interner_free(&sums->keys);
  array_free(&sums->sums);
}

static bool sums_add(Sums *sums, Text key, const uint64_t *numbers, size_t count, Error *error) {
  size_t number = 0;
  if (!interner_add(&sums->keys, key, &number, error) ||
      (number == sums->sums.count && !ARRAY_PUSH(&sums->sums, (Sum){0}, error)))
    return false;
  for (size_t i = 0; i < count; i++)
    sums->sums.items[number].numbers[i] += numbers[i];
  return true;
}

typedef struct {
  uint64_t counter, frame, loop;
} PartKey;

typedef struct {
  uint64_t counter;
  Operation operation;
} OperationKey;

static void describe_sums(ModuleDescription *description, const Sums *parts,
                          const Sums *operations) {
  for (size_t i = 0; i < parts->sums.count; i++) {
    PartKey key;
    memcpy(&key, parts->keys.keys.items[i].data, sizeof key);
    describe_part(description, key.counter, key.frame, key.loop, parts->sums.items[i].numbers);
  }
  for (size_t i = 0; i < operations->sums.count; i++) {
    OperationKey key;
    memcpy(&key, operations->keys.keys.items[i].data, sizeof key);
    DESCRIBE(&description->operations, key.counter, key.operation.opcode, key.operation.intrinsic,
             key.operation.element, key.operation.lanes, operations->sums.items[i].numbers[0]);
  }
}

static void describe_call(Instrumenter *instrumenter, const InstrumentedBody *body,
                          LLVMValueRef call, uint64_t counter) {
  ModuleDescription *description = &instrumenter->description;
  LLVMMetadataRef location = LLVMInstructionGetDebugLoc(call);
  LLVMValueRef callee = direct_callee(call);
  uint64_t returning = tracks(instrumenter, IRSTAT_TRACK_STACKS) ? count_returning_frames(call) : 0;
  uint64_t frame = frame_at(instrumenter, body, location);
  DESCRIBE(&description->calls, description->functions.count - 1, counter, frame,
           location ? LLVMDILocationGetColumn(location) : 0,
           describe_name(description, callee ? name_of(callee) : TEXT("")), returning);
}

bool describe_details(Instrumenter *instrumenter, const InstrumentedBody *body,
                      const Counted *counted, Error *error) {
  ModuleDescription *description = &instrumenter->description;
  SCOPED(sums_free) Sums parts = {0};
  SCOPED(sums_free) Sums operations = {0};
  const uint64_t once[IRSTAT_TALLY_COUNT] = {[IRSTAT_TALLY_INVOCATIONS] = 1};
  if (counted[0].counter) {
    PartKey entry = {counted[0].counter - 1, frame_of_function(description, body, true), 0};
    if (!sums_add(&parts, KEY_OF(entry), once, COUNT_OF(once), error))
      return false;
  }
  for (size_t i = 0; i < body->count; i++) {
    LLVMValueRef instruction = body->instructions[i];
    Work work = work_of(instruction, instrumenter->layout);
    if (work.fixed.calls)
      describe_call(instrumenter, body, instruction, counted[i].counter);
    if (work.is_nothing || !counted[i].counter)
      continue;
    PartKey part = {counted[i].counter - 1,
                    frame_at(instrumenter, body, LLVMInstructionGetDebugLoc(instruction)),
                    counted[i].loop};
    OperationKey operation = {.counter = part.counter};
    if (!operation_of(description, instruction, &operation.operation, error) ||
        !sums_add(&parts, KEY_OF(part), counted[i].tallies, IRSTAT_TALLY_COUNT, error) ||
        !sums_add(&operations, KEY_OF(operation), once, 1, error))
      return false;
  }
  describe_sums(description, &parts, &operations);
  return true;
}
