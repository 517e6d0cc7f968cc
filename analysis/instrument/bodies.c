// Which functions can be instrumented, and the start that each is given.
#include "analysis/instrument/stages.h"
#include "analysis/ir/llvm.h"

static bool add_if_defined(Interner *functions, LLVMValueRef function, Error *error) {
  size_t number = 0;
  return !function || !LLVMIsAFunction(function) || LLVMIsDeclaration(function) ||
         interner_add(functions, KEY_OF(function), &number, error);
}

// The dynamic linker runs resolvers before there is thread-local storage or a runtime to call.
static bool find_early_functions(LLVMModuleRef module, Interner *early, Error *error) {
  EACH_OF(ifunc, LLVMGetFirstGlobalIFunc(module), LLVMGetNextGlobalIFunc) {
    if (!add_if_defined(early, LLVMGetGlobalIFuncResolver(ifunc), error))
      return false;
  }
  for (size_t i = 0; i < early->keys.count; i++) {
    LLVMValueRef function = NULL;
    memcpy((void *)&function, early->keys.items[i].data, sizeof(LLVMValueRef));
    EACH_BLOCK(block, function) {
      EACH_INSTRUCTION(instruction, block) {
        if (!add_if_defined(early, direct_callee(instruction), error))
          return false;
      }
    }
  }
  return true;
}

// Why the function must stay as it is, or NULL.
static const char *obstacle(LLVMValueRef function, const Interner *early) {
  size_t number = 0;
  if (function_has_attribute(function, "naked"))
    return "is not counted, as it is naked";
  if (interner_find(early, KEY_OF(function), &number))
    return "is not counted, as it runs while an ifunc is resolved";
  EACH_BLOCK(block, function) {
    EACH_INSTRUCTION(instruction, block) {
      if (LLVMIsAFuncletPadInst(instruction))
        return "is not counted, as it handles exceptions with funclets";
    }
  }
  return NULL;
}

static bool add_body(Instrumenter *instrumenter, InstrumentedBody body, Error *error) {
  size_t count = 0;
  EACH_BLOCK(block, body.definition.function) {
    EACH_INSTRUCTION(instruction, block) {
      count++;
    }
  }
  if (!(body.instructions = ARENA_NEW(&instrumenter->arena, LLVMValueRef, count, error)))
    return false;
  EACH_BLOCK(block, body.definition.function) {
    EACH_INSTRUCTION(instruction, block) {
      body.instructions[body.count++] = instruction;
    }
  }
  return ARRAY_PUSH(&instrumenter->bodies, body, error);
}

bool bodies_find(Instrumenter *instrumenter, Error *error) {
  const InstrumentRequest *request = instrumenter->request;
  SCOPED(interner_free) Interner early = {0};
  Definitions all;
  if (!definitions_list(instrumenter->builder.module, &instrumenter->arena, &all, error) ||
      !find_early_functions(instrumenter->builder.module, &early, error))
    return false;
  size_t next_selected = 0;
  for (size_t i = 0; i < all.count; i++) {
    InstrumentedBody body = {.definition = all.items[i]};
    body.is_selected = next_selected < request->selected.count &&
                       request->selected.items[next_selected].function == all.items[i].function;
    next_selected += body.is_selected;
    const char *why_not = obstacle(body.definition.function, &early);
    if (why_not && body.is_selected)
      request->warn(request->context, body.definition.name, why_not);
    if (!why_not && !add_body(instrumenter, body, error))
      return false;
  }
  return true;
}

// An alloca outside the entry block would take new stack space each time, and be slow to reach.
static bool belongs_in_entry(LLVMValueRef instruction) {
  return LLVMIsAAllocaInst(instruction) ? LLVMIsAConstantInt(LLVMGetOperand(instruction, 0)) != NULL
                                        : calls_prefix(instruction, "llvm.localescape");
}

LLVMValueRef body_words(Instrumenter *instrumenter, InstrumentedBody *body) {
  if (body->words)
    return body->words;
  Builder *builder = &instrumenter->builder;
  LLVMBasicBlockRef own = LLVMGetEntryBasicBlock(body->definition.function);
  LLVMBasicBlockRef entry = LLVMInsertBasicBlockInContext(builder->context, own, "irstat.entry");
  LLVMBasicBlockRef first = LLVMInsertBasicBlockInContext(builder->context, own, "irstat.first");
  LLVMBasicBlockRef ready = LLVMInsertBasicBlockInContext(builder->context, own, "irstat.ready");
  build_at_end(builder, entry);
  for (LLVMValueRef next = LLVMGetFirstInstruction(own), instruction; (instruction = next);) {
    next = LLVMGetNextInstruction(instruction);
    if (belongs_in_entry(instruction))
      build_move(builder, instruction);
  }
  LLVMValueRef slot = build_intrinsic(builder, "llvm.threadlocal.address", builder->pointer, NULL,
                                      OPERANDS(instrumenter->slot));
  LLVMValueRef known = LLVMBuildLoad2(builder->ir, builder->pointer, slot, "");
  build_likely_branch(builder, LLVMBuildIsNotNull(builder->ir, known, ""), ready, first);

  build_at_end(builder, first);
  LLVMValueRef made =
      build_call(builder, RUNTIME("words"), builder->pointer, OPERANDS(instrumenter->record, slot));
  LLVMBuildBr(builder->ir, ready);

  build_at_end(builder, ready);
  body->words = LLVMBuildPhi(builder->ir, builder->pointer, "irstat.words");
  LLVMAddIncoming(body->words, (LLVMValueRef[]){known, made}, (LLVMBasicBlockRef[]){entry, first},
                  2);
  body->prologue_end = LLVMBuildBr(builder->ir, own);
  return body->words;
}

bool body_is_hoisted(const InstrumentedBody *body, LLVMValueRef instruction) {
  return LLVMGetInstructionParent(instruction) == LLVMGetEntryBasicBlock(body->definition.function);
}

bool is_guaranteed_tail_call(LLVMValueRef instruction) {
  enum { TAILCC = 18, SWIFTTAILCC = 20 }; // The C API has no names for them.
  if (!LLVMIsACallInst(instruction))
    return false;
  LLVMTailCallKind kind = LLVMGetTailCallKind(instruction);
  unsigned convention = LLVMGetInstructionCallConv(instruction);
  bool convention_guarantees =
      convention == TAILCC || convention == SWIFTTAILCC || convention == LLVMGHCCallConv;
  return kind == LLVMTailCallKindMustTail ||
         (kind == LLVMTailCallKindTail && convention_guarantees &&
          LLVMIsAReturnInst(LLVMGetNextInstruction(instruction))) ||
         calls_prefix(instruction, "llvm.experimental.deoptimize");
}
