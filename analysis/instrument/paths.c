// With track=stacks, makes each function count for the call path that reached it; see abi.h.
#include "analysis/instrument/stages.h"
#include "analysis/instrument/work.h"

enum { COUNTER_COUNT_OPERAND = 3, CALL_COUNT_OPERAND = 5 };

static LLVMValueRef load_word(Builder *builder, LLVMTypeRef type, LLVMValueRef base,
                              int64_t offset) {
  LLVMValueRef index = build_constant(builder, (uint64_t)(offset / IRSTAT_WORD_SIZE));
  return LLVMBuildLoad2(builder->ir, type,
                        LLVMBuildGEP2(builder->ir, builder->word, base, &index, 1, ""), "");
}

void paths_enter(Instrumenter *instrumenter, InstrumentedBody *body) {
  Builder *builder = &instrumenter->builder;
  LLVMBuilderRef ir = builder->ir;
  LLVMValueRef function = build_constant(builder, instrumenter->description.functions.count - 1);
  LLVMBasicBlockRef done = build_split(builder, body->prologue_end);
  LLVMBasicBlockRef same = LLVMInsertBasicBlockInContext(builder->context, done, "");
  LLVMBasicBlockRef other = LLVMInsertBasicBlockInContext(builder->context, done, "");
  body->current_call = load_word(builder, builder->pointer, body->words, -IRSTAT_WORD_SIZE);
  body->caller = load_word(builder, builder->pointer, body->current_call, 0);
  LLVMValueRef latest =
      load_word(builder, builder->pointer, body->caller, offsetof(IrstatCall, latest));
  LLVMValueRef shifted = LLVMBuildShl(ir, LLVMBuildPtrToInt(ir, body->words, builder->word, ""),
                                      build_constant(builder, IRSTAT_KEY_SHIFT), "");
  LLVMValueRef key = load_word(builder, builder->word, latest, offsetof(IrstatCallee, key));
  build_likely_branch(
      builder, LLVMBuildICmp(ir, LLVMIntEQ, key, LLVMBuildAdd(ir, shifted, function, ""), ""), same,
      other);

  build_at_end(builder, same);
  LLVMValueRef known =
      load_word(builder, builder->pointer, latest, offsetof(IrstatCallee, counters));
  LLVMBuildBr(ir, done);

  build_at_end(builder, other);
  LLVMValueRef later = build_constant(builder, 0);
  body->entering =
      build_call(builder, RUNTIME_V2("enter"), builder->pointer,
                 OPERANDS(body->words, function, build_constant(builder, body->first_counter),
                          later, build_constant(builder, body->first_call), later));
  LLVMBuildBr(ir, done);

  build_before(builder, body->prologue_end);
  body->path_counters = LLVMBuildPhi(ir, builder->pointer, "irstat.counters");
  LLVMAddIncoming(body->path_counters, (LLVMValueRef[]){known, body->entering},
                  (LLVMBasicBlockRef[]){same, other}, 2);
}

static void set_current_call(Builder *builder, const InstrumentedBody *body, uint64_t index) {
  LLVMValueRef offset =
      build_constant(builder, -(index + 1) * (sizeof(IrstatCall) / IRSTAT_WORD_SIZE));
  LLVMBuildStore(builder->ir,
                 LLVMBuildGEP2(builder->ir, builder->word, body->path_counters, &offset, 1, ""),
                 body->current_call);
}

// The function that a guaranteed tail call reaches takes this one's place on the path.
void paths_follow_calls(Instrumenter *instrumenter, const InstrumentedBody *body) {
  Builder *builder = &instrumenter->builder;
  const ModuleDescription *description = &instrumenter->description;
  uint64_t calls = description->calls.count - body->first_call;
  LLVMSetOperand(body->entering, COUNTER_COUNT_OPERAND,
                 build_constant(builder, description->counters.count - body->first_counter));
  LLVMSetOperand(body->entering, CALL_COUNT_OPERAND, build_constant(builder, calls));
  bool is_leaving = false;
  for (size_t i = 0, index = 0; calls > 0 && i < body->count; i++) {
    LLVMValueRef instruction = body->instructions[i];
    bool returns = LLVMIsAReturnInst(instruction) || LLVMIsAResumeInst(instruction);
    bool is_listed = work_of(instruction, instrumenter->layout).fixed.calls;
    build_before(builder, instruction);
    if (!is_leaving && (returns || is_guaranteed_tail_call(instruction))) {
      LLVMBuildStore(builder->ir, body->caller, body->current_call);
      is_leaving = true;
    } else if (is_listed) {
      set_current_call(builder, body, index);
    }
    index += is_listed;
    is_leaving &= !returns;
  }
}
