#include "analysis/instrument/builder.h"

#include "analysis/ir/llvm.h"

enum { MOST_OPERANDS = 6 };

Builder builder_new(LLVMModuleRef module) {
  LLVMContextRef context = LLVMGetModuleContext(module);
  return (Builder){.module = module,
                   .context = context,
                   .ir = LLVMCreateBuilderInContext(context),
                   .word = LLVMInt64TypeInContext(context),
                   .pointer = LLVMPointerTypeInContext(context, 0),
                   .nothing = LLVMVoidTypeInContext(context)};
}

void builder_free(Builder *builder) {
  LLVMDisposeBuilder(builder->ir);
}

void build_before(Builder *builder, LLVMValueRef instruction) {
  LLVMPositionBuilderBefore(builder->ir, instruction);
}

// The builder would keep its last source location, which may be in another function.
void build_at_end(Builder *builder, LLVMBasicBlockRef block) {
  LLVMPositionBuilderAtEnd(builder->ir, block);
  LLVMSetCurrentDebugLocation2(builder->ir, NULL);
}

void build_move(Builder *builder, LLVMValueRef instruction) {
  LLVMInstructionRemoveFromParent(instruction);
  LLVMInsertIntoBuilderWithName(builder->ir, instruction, LLVMGetValueName(instruction));
}

// The C API cannot split a block or edit a phi, but it has this. Whatever led to `from` then leads
// to `to`, and if `from` has a terminator, the phis of its successors name `to` in its place.
static void replace_block(LLVMBasicBlockRef from, LLVMBasicBlockRef to) {
  LLVMReplaceAllUsesWith(LLVMBasicBlockAsValue(from), LLVMBasicBlockAsValue(to));
}

LLVMBasicBlockRef build_split(Builder *builder, LLVMValueRef instruction) {
  LLVMBasicBlockRef tail = LLVMGetInstructionParent(instruction);
  LLVMBasicBlockRef head = LLVMInsertBasicBlockInContext(builder->context, tail, "");
  build_at_end(builder, head);
  while (LLVMGetFirstInstruction(tail) != instruction)
    build_move(builder, LLVMGetFirstInstruction(tail));
  LLVMValueRef terminator = LLVMGetBasicBlockTerminator(tail);
  LLVMInstructionRemoveFromParent(terminator); // So that phis go on naming the tail.
  replace_block(tail, head);
  build_at_end(builder, tail);
  LLVMInsertIntoBuilderWithName(builder->ir, terminator, LLVMGetValueName(terminator));
  build_at_end(builder, head);
  return tail;
}

static LLVMValueRef split_normal_edge(Builder *builder, LLVMValueRef invoke) {
  LLVMBasicBlockRef block = LLVMGetInstructionParent(invoke);
  if (LLVMGetNormalDest(invoke) == block)
    LLVMBuildBr(builder->ir, build_split(builder, invoke));
  LLVMBasicBlockRef normal = LLVMGetNormalDest(invoke);
  LLVMBasicBlockRef unwind = LLVMGetUnwindDest(invoke);
  LLVMBasicBlockRef edge = LLVMInsertBasicBlockInContext(builder->context, normal, "");
  // There and back again changes only the phis of `normal`, for now the only successor.
  LLVMSetUnwindDest(invoke, normal);
  replace_block(block, edge);
  replace_block(edge, block);
  LLVMSetUnwindDest(invoke, unwind);
  LLVMSetNormalDest(invoke, edge);
  build_at_end(builder, edge);
  return LLVMBuildBr(builder->ir, normal);
}

void build_after(Builder *builder, LLVMValueRef instruction) {
  build_before(builder, LLVMIsAInvokeInst(instruction) ? split_normal_edge(builder, instruction)
                                                       : LLVMGetNextInstruction(instruction));
}

void build_if(Builder *builder, LLVMValueRef condition, LLVMValueRef instruction) {
  LLVMBasicBlockRef tail = build_split(builder, instruction);
  LLVMBasicBlockRef then = LLVMInsertBasicBlockInContext(builder->context, tail, "");
  LLVMBuildCondBr(builder->ir, condition, then, tail);
  build_at_end(builder, then);
  build_before(builder, LLVMBuildBr(builder->ir, tail));
}

void build_likely_branch(Builder *builder, LLVMValueRef condition, LLVMBasicBlockRef likely,
                         LLVMBasicBlockRef rare) {
  enum { ODDS = 2000 }; // As for __builtin_expect.
  LLVMContextRef context = builder->context;
  LLVMTypeRef weight = LLVMInt32TypeInContext(context);
  LLVMMetadataRef parts[] = {
      LLVMMDStringInContext2(context, "branch_weights", strlen("branch_weights")),
      LLVMValueAsMetadata(LLVMConstInt(weight, ODDS, false)),
      LLVMValueAsMetadata(LLVMConstInt(weight, 1, false))};
  LLVMSetMetadata(
      LLVMBuildCondBr(builder->ir, condition, likely, rare),
      LLVMGetMDKindIDInContext(context, "prof", strlen("prof")),
      LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, parts, COUNT_OF(parts))));
}

LLVMValueRef build_constant(const Builder *builder, uint64_t value) {
  return LLVMConstInt(builder->word, value, false);
}

LLVMValueRef build_word(Builder *builder, LLVMValueRef integer) {
  return LLVMBuildIntCast2(builder->ir, integer, builder->word, false, "");
}

LLVMValueRef build_word_address(Builder *builder, LLVMValueRef words, uint64_t index) {
  LLVMValueRef offset = build_constant(builder, index);
  return LLVMBuildInBoundsGEP2(builder->ir, builder->word, words, &offset, 1, "");
}

void build_addition(Builder *builder, LLVMValueRef words, uint64_t index, LLVMValueRef amount) {
  LLVMValueRef address = build_word_address(builder, words, index);
  LLVMValueRef before = LLVMBuildLoad2(builder->ir, builder->word, address, "");
  LLVMBuildStore(builder->ir, LLVMBuildAdd(builder->ir, before, amount, ""), address);
}

LLVMValueRef build_call(Builder *builder, const char *name, LLVMTypeRef result, Operands operands) {
  LLVMTypeRef parameters[MOST_OPERANDS];
  for (unsigned i = 0; i < operands.count; i++)
    parameters[i] = LLVMTypeOf(operands.items[i]);
  LLVMTypeRef type = LLVMFunctionType(result, parameters, operands.count, false);
  LLVMValueRef function = LLVMGetNamedFunction(builder->module, name);
  if (!function) {
    function = LLVMAddFunction(builder->module, name, type);
    function_add_attribute(function, "nounwind");
  }
  return LLVMBuildCall2(builder->ir, type, function, operands.items, operands.count, "");
}

LLVMValueRef build_intrinsic(Builder *builder, const char *name, LLVMTypeRef first_type,
                             LLVMTypeRef second_type, Operands operands) {
  LLVMValueRef function =
      LLVMGetIntrinsicDeclaration(builder->module, LLVMLookupIntrinsicID(name, strlen(name)),
                                  (LLVMTypeRef[]){first_type, second_type}, second_type ? 2 : 1);
  return LLVMBuildCall2(builder->ir, LLVMGlobalGetValueType(function), function, operands.items,
                        operands.count, "");
}

LLVMValueRef build_vscale(Builder *builder) {
  return build_intrinsic(builder, "llvm.vscale", builder->word, NULL, (Operands){0});
}

LLVMValueRef build_active_lanes(Builder *builder, LLVMValueRef mask) {
  LLVMTypeRef type = LLVMTypeOf(mask);
  LLVMTypeRef lane = LLVMInt32TypeInContext(builder->context);
  LLVMTypeRef lanes = LLVMGetTypeKind(type) == LLVMVectorTypeKind
                          ? LLVMVectorType(lane, LLVMGetVectorSize(type))
                          : LLVMScalableVectorType(lane, LLVMGetVectorSize(type));
  LLVMValueRef ones = LLVMBuildZExt(builder->ir, mask, lanes, "");
  return build_word(
      builder, build_intrinsic(builder, "llvm.vector.reduce.add", lanes, NULL, OPERANDS(ones)));
}

LLVMValueRef build_global(Builder *builder, const char *name, LLVMValueRef initializer) {
  LLVMValueRef global = LLVMAddGlobal(builder->module, LLVMTypeOf(initializer), name);
  LLVMSetLinkage(global, LLVMInternalLinkage);
  LLVMSetInitializer(global, initializer);
  return global;
}
