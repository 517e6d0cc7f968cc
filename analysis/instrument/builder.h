// Builds the code that instrumenting adds. Integers are words of 64 bits unless said otherwise.
#pragma once

#include "analysis/ir/llvm.h"

typedef struct {
  LLVMModuleRef module;
  LLVMContextRef context;
  LLVMBuilderRef ir;
  LLVMTypeRef word, pointer, nothing;
} Builder;

Builder builder_new(LLVMModuleRef module);
void builder_free(Builder *builder);

// ---- Where to build

void build_before(Builder *builder, LLVMValueRef instruction);
// After an invoke is on its way out without an exception, which gets a block of its own.
void build_after(Builder *builder, LLVMValueRef instruction);
void build_at_end(Builder *builder, LLVMBasicBlockRef block);
// Moves an instruction from its block to where the builder is.
void build_move(Builder *builder, LLVMValueRef instruction);
// Makes the instruction the first of its block, and gives that block. The builder is left at the
// end of what came before, which lacks a terminator. Not for an entry block.
LLVMBasicBlockRef build_split(Builder *builder, LLVMValueRef instruction);
// Starts code that runs before the instruction if the condition holds.
void build_if(Builder *builder, LLVMValueRef condition, LLVMValueRef instruction);
void build_likely_branch(Builder *builder, LLVMValueRef condition, LLVMBasicBlockRef likely,
                         LLVMBasicBlockRef rare);

// ---- What to build

typedef struct {
  LLVMValueRef *items;
  unsigned count;
} Operands;

#define OPERANDS(...)                                                                              \
  ((Operands){(LLVMValueRef[]){__VA_ARGS__}, COUNT_OF(((LLVMValueRef[]){__VA_ARGS__}))})

LLVMValueRef build_constant(const Builder *builder, uint64_t value);
// From an unsigned integer of any width.
LLVMValueRef build_word(Builder *builder, LLVMValueRef integer);
// The address of words[index].
LLVMValueRef build_word_address(Builder *builder, LLVMValueRef words, uint64_t index);
// words[index] += amount
void build_addition(Builder *builder, LLVMValueRef words, uint64_t index, LLVMValueRef amount);
// Declares the function, as one that does not throw, with the types of the operands.
LLVMValueRef build_call(Builder *builder, const char *name, LLVMTypeRef result, Operands operands);
// `types` are those that the intrinsic is overloaded on; the second may be NULL.
LLVMValueRef build_intrinsic(Builder *builder, const char *name, LLVMTypeRef first_type,
                             LLVMTypeRef second_type, Operands operands);
LLVMValueRef build_vscale(Builder *builder);
LLVMValueRef build_active_lanes(Builder *builder, LLVMValueRef mask);
// A global that only this module sees.
LLVMValueRef build_global(Builder *builder, const char *name, LLVMValueRef initializer);
