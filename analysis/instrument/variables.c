// Tells the runtime where the global and stack variables are.
#include "analysis/instrument/stages.h"
#include "analysis/ir/llvm.h"

#include <llvm-c/Comdat.h>

static bool add_variable(Instrumenter *instrumenter, LLVMValueRef variable, SourceLocation place,
                         IrstatStorage storage, LLVMValueRef *structure, Error *error) {
  size_t number = 0;
  describe_variable(&instrumenter->description, place, storage);
  if (!interner_add(&instrumenter->variables, KEY_OF(variable), &number, error))
    return false;
  *structure = build_constant(&instrumenter->builder, structure_of_variable(instrumenter, number));
  return true;
}

static bool is_emitted_data(const Instrumenter *instrumenter, LLVMValueRef global) {
  const char *section = LLVMGetSection(global);
  return !LLVMIsDeclaration(global) && LLVMGetLinkage(global) != LLVMAvailableExternallyLinkage &&
         LLVMTypeOf(global) == instrumenter->builder.pointer &&
         !text_starts_with(name_of(global), TEXT("llvm.")) &&
         !(section && (strcmp(section, "llvm.metadata") == 0 || strncmp(section, ".llvm", 5) == 0));
}

// The linker may drop a comdat, and nothing outside it may then refer to its local symbols.
static bool has_fixed_address(LLVMValueRef global) {
  LLVMLinkage linkage = LLVMGetLinkage(global);
  bool is_local = linkage == LLVMInternalLinkage || linkage == LLVMPrivateLinkage;
  return !LLVMIsThreadLocal(global) && !(is_local && LLVMGetComdat(global));
}

bool describe_globals(Instrumenter *instrumenter, Error *error) {
  Builder *builder = &instrumenter->builder;
  EACH_GLOBAL(global, builder->module) {
    LLVMValueRef structure = NULL;
    if (!is_emitted_data(instrumenter, global))
      continue;
    if (!add_variable(instrumenter, global, location_of_global(global), IRSTAT_STORAGE_GLOBAL,
                      &structure, error))
      return false;
    uint64_t size = LLVMABISizeOfType(instrumenter->layout, LLVMGlobalGetValueType(global));
    LLVMValueRef members[] = {has_fixed_address(global) ? global : LLVMConstNull(builder->pointer),
                              build_constant(builder, size), structure};
    LLVMValueRef entry =
        LLVMConstStructInContext(builder->context, members, COUNT_OF(members), false);
    if (!ARRAY_PUSH(&instrumenter->globals, entry, error))
      return false;
  }
  return true;
}

// The address of the element after the last, counted from null. It suits scalable types too.
static LLVMValueRef build_alloca_size(Builder *builder, LLVMValueRef alloca) {
  LLVMValueRef count = build_word(builder, LLVMGetOperand(alloca, 0));
  LLVMValueRef end = LLVMBuildGEP2(builder->ir, LLVMGetAllocatedType(alloca),
                                   LLVMConstNull(builder->pointer), &count, 1, "");
  return LLVMBuildPtrToInt(builder->ir, end, builder->word, "");
}

static void build_frame_reset(Builder *builder, LLVMValueRef frame) {
  build_call(builder, RUNTIME("frame_reset"), builder->nothing, OPERANDS(frame));
}

// No library need have a symbol for what was always to be inlined, so the module keeps a copy.
static void forbid_inlining(LLVMValueRef function) {
  if (function_has_attribute(function, "alwaysinline") &&
      LLVMGetLinkage(function) == LLVMAvailableExternallyLinkage)
    LLVMSetLinkage(function, LLVMInternalLinkage);
  function_remove_attribute(function, "alwaysinline");
  function_add_attribute(function, "noinline");
}

static LLVMValueRef enter_frame(Instrumenter *instrumenter, InstrumentedBody *body) {
  Builder *builder = &instrumenter->builder;
  forbid_inlining(body->definition.function);
  body_words(instrumenter, body);
  build_before(builder, body->prologue_end);
  LLVMValueRef own = LLVMConstNull(LLVMInt32TypeInContext(builder->context));
  LLVMValueRef frame =
      build_intrinsic(builder, "llvm.frameaddress", builder->pointer, NULL, OPERANDS(own));
  build_frame_reset(builder, frame);
  return frame;
}

static void leave_frame(Builder *builder, const InstrumentedBody *body, LLVMValueRef frame) {
  bool is_leaving = false;
  for (size_t i = 0; i < body->count; i++) {
    LLVMValueRef instruction = body->instructions[i];
    bool returns = LLVMIsAReturnInst(instruction) || LLVMIsAResumeInst(instruction);
    if (!is_leaving && (returns || is_guaranteed_tail_call(instruction))) {
      build_before(builder, instruction);
      build_frame_reset(builder, frame);
      is_leaving = true;
    }
    is_leaving &= !returns;
  }
}

// With these, the code generator would give two variables the same bytes.
static void drop_lifetime_markers(InstrumentedBody *body) {
  size_t kept = 0;
  for (size_t i = 0; i < body->count; i++) {
    if (calls_prefix(body->instructions[i], "llvm.lifetime."))
      LLVMInstructionEraseFromParent(body->instructions[i]);
    else
      body->instructions[kept++] = body->instructions[i];
  }
  body->count = kept;
}

static bool track_alloca(Instrumenter *instrumenter, const InstrumentedBody *body,
                         LLVMValueRef alloca, LLVMValueRef frame, Error *error) {
  Builder *builder = &instrumenter->builder;
  SourceLocation place = location_of_alloca(&instrumenter->locals, alloca, body->definition);
  LLVMValueRef structure = NULL;
  if (!add_variable(instrumenter, alloca, place, IRSTAT_STORAGE_STACK, &structure, error))
    return false;
  if (body_is_hoisted(body, alloca))
    build_before(builder, body->prologue_end);
  else
    build_after(builder, alloca);
  build_call(builder, RUNTIME("stack_variable"), builder->nothing,
             OPERANDS(body->words, structure, alloca, build_alloca_size(builder, alloca), frame));
  return true;
}

// Whether stack space may have been given up here with no return to say so.
static bool cuts_stack(LLVMValueRef instruction) {
  return LLVMIsALandingPadInst(instruction) || calls_prefix(instruction, "llvm.stackrestore") ||
         (is_call(instruction) && call_has_attribute(instruction, "returns_twice") &&
          !is_guaranteed_tail_call(instruction));
}

bool instrument_stack(Instrumenter *instrumenter, InstrumentedBody *body, Error *error) {
  Builder *builder = &instrumenter->builder;
  LLVMValueRef frame = NULL;
  for (size_t i = 0; i < body->count; i++) {
    LLVMValueRef instruction = body->instructions[i];
    if (is_call(instruction)) // On a call, this would overrule forbid_inlining.
      call_remove_attribute(instruction, "alwaysinline");
    if (LLVMIsAAllocaInst(instruction) && LLVMTypeOf(instruction) == builder->pointer) {
      frame = frame ? frame : enter_frame(instrumenter, body);
      if (!track_alloca(instrumenter, body, instruction, frame, error))
        return false;
    } else if (cuts_stack(instruction)) {
      build_after(builder, instruction);
      LLVMValueRef top =
          build_intrinsic(builder, "llvm.stacksave", builder->pointer, NULL, (Operands){0});
      build_call(builder, RUNTIME("stack_trim"), builder->nothing, OPERANDS(top));
    }
  }
  if (frame) {
    leave_frame(builder, body, frame);
    drop_lifetime_markers(body);
  }
  return true;
}
