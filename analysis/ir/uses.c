#include "analysis/ir/uses.h"

#include "analysis/base/interner.h"

#include <llvm-c/Core.h>

typedef struct {
  LLVMValueRef function;
  uint32_t uses;
  // Constants are unique, so one that names the function is one use however often it appears.
  Interner seen;
  ARRAY(LLVMValueRef) pending;
} SelfSearch;

static void self_search_free(SelfSearch *search) {
  interner_free(&search->seen);
  array_free(&search->pending);
}

static bool search_operands(SelfSearch *search, LLVMValueRef user, Error *error) {
  unsigned count = (unsigned)LLVMGetNumOperands(user);
  for (unsigned index = 0; index < count; index++) {
    LLVMValueRef operand = LLVMGetOperand(user, index);
    search->uses += operand == search->function;
    if (!LLVMIsAConstant(operand) || LLVMIsAGlobalValue(operand) || !LLVMGetNumOperands(operand))
      continue;
    size_t seen_before = search->seen.keys.count;
    size_t number;
    if (!interner_add(&search->seen, KEY_OF(operand), &number, error) ||
        (number == seen_before && !ARRAY_PUSH(&search->pending, operand, error)))
      return false;
  }
  return true;
}

static bool search_function(SelfSearch *search, Error *error) {
  // A function's own operands are its personality, prefix and prologue.
  if (!search_operands(search, search->function, error))
    return false;
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(search->function); block;
       block = LLVMGetNextBasicBlock(block))
    for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); instruction;
         instruction = LLVMGetNextInstruction(instruction))
      if (!search_operands(search, instruction, error))
        return false;
  while (search->pending.count)
    if (!search_operands(search, search->pending.items[--search->pending.count], error))
      return false;
  return true;
}

// Spares most functions the search: all their users are instructions elsewhere.
static bool may_use_itself(LLVMValueRef function) {
  for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use);
    if (!LLVMIsAInstruction(user) ||
        LLVMGetBasicBlockParent(LLVMGetInstructionParent(user)) == function)
      return true;
  }
  return false;
}

bool uses_count(LLVMValueRef function, Symbol *symbol, Error *error) {
  SCOPED(self_search_free) SelfSearch search = {.function = function};
  if (may_use_itself(function) && !search_function(&search, error))
    return false;
  symbol->self_references = search.uses;
  for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
    symbol->references++;
  return true;
}
