// Pairs allocas with their variables. LLVM 19's C API cannot read debug records, and LLVM 22 cannot
// turn them back into intrinsics, so each has its own way.
#include "analysis/instrument/origins.h"
#include "analysis/ir/llvm.h"
#include "analysis/ir/module.h"

#include <llvm/Config/llvm-config.h>

void locals_free(Locals *locals) {
  interner_free(&locals->allocas);
  array_free(&locals->variables);
}

// Variables that share an alloca go by the first of them.
static bool note(Locals *locals, LLVMValueRef address, LLVMMetadataRef variable, Error *error) {
  if (!address || !LLVMIsAAllocaInst(address))
    return true;
  size_t number = 0;
  return interner_add(&locals->allocas, KEY_OF(address), &number, error) &&
         (number < locals->variables.count || ARRAY_PUSH(&locals->variables, variable, error));
}

static bool visit_instructions(LLVMModuleRef module, bool (*visit)(LLVMValueRef, void *, Error *),
                               void *context, Error *error) {
  EACH_FUNCTION(function, module) {
    EACH_BLOCK(block, function) {
      EACH_INSTRUCTION(instruction, block) {
        if (!visit(instruction, context, error))
          return false;
      }
    }
  }
  return true;
}

#if LLVM_VERSION_MAJOR >= 22

// Optimized code ties a variable to its alloca by a #dbg_assign with the alloca's DIAssignID. The
// C API does not give a record's ID, so the IDs come from the printed module, read in step.
typedef struct {
  LLVMModuleRef module;
  Locals *locals;
  Arena arena;
  Text printed; // Made when it is first needed.
  Text unread;
  unsigned id_kind;
  Interner ids;
  ARRAY(LLVMValueRef) allocas; // By the numbers of `ids`.
} Search;

static void search_free(Search *search) {
  arena_free(&search->arena);
  interner_free(&search->ids);
  array_free(&search->allocas);
}

// What follows the first `marker`, or nothing.
static Text after(Text text, Text marker) {
  return text_from(text_from_part(text, marker), marker.size);
}

// The number after `marker` in the next line that has both it and `sign`.
static Text next_id(Search *search, Text sign, Text marker) {
  for (Text line; text_next(&search->unread, '\n', &line);) {
    Text rest = after(after(after(line, sign), marker), TEXT("!"));
    Text id;
    if (text_starts_with(line, TEXT("  ")) && text_next(&rest, ',', &id))
      return id;
  }
  return TEXT("");
}

static bool visit_alloca(LLVMValueRef instruction, void *context, Error *error) {
  Search *search = context;
  if (!LLVMIsAAllocaInst(instruction) || !LLVMGetMetadata(instruction, search->id_kind))
    return true;
  if (search->printed.size == 0) {
    if (!module_print(search->module, &search->arena, &search->printed, error))
      return false;
    search->unread = search->printed;
  }
  Text id = next_id(search, TEXT(" = alloca "), TEXT(", !DIAssignID "));
  size_t number = 0;
  return interner_add(&search->ids, id, &number, error) &&
         (number < search->allocas.count || ARRAY_PUSH(&search->allocas, instruction, error));
}

static LLVMValueRef address_in(Search *search, LLVMDbgRecordRef record) {
  LLVMDbgRecordKind kind = LLVMDbgRecordGetKind(record);
  if (kind == LLVMDbgRecordDeclare)
    return LLVMDbgVariableRecordGetValue(record, 0);
  if (kind != LLVMDbgRecordAssign)
    return NULL;
  Text id = next_id(search, TEXT("    #dbg_assign("), TEXT(", !DIExpression("));
  size_t number = 0;
  return interner_find(&search->ids, id, &number) ? search->allocas.items[number] : NULL;
}

static bool visit_records(LLVMValueRef instruction, void *context, Error *error) {
  Search *search = context;
  EACH_OF(record, LLVMGetFirstDbgRecord(instruction), LLVMGetNextDbgRecord) {
    LLVMValueRef address = address_in(search, record);
    if (address && !note(search->locals, address, LLVMDbgVariableRecordGetVariable(record), error))
      return false;
  }
  return true;
}

bool locals_find(LLVMModuleRef module, Locals *locals, Error *error) {
  Text kind = TEXT("DIAssignID");
  SCOPED(search_free) Search search = {.module = module, .locals = locals};
  search.id_kind =
      LLVMGetMDKindIDInContext(LLVMGetModuleContext(module), kind.data, (unsigned)kind.size);
  if (!visit_instructions(module, visit_alloca, &search, error))
    return false;
  search.unread = search.printed;
  return visit_instructions(module, visit_records, &search, error);
}

#else

static bool visit_intrinsic(LLVMValueRef instruction, void *locals, Error *error) {
  enum { DECLARED_ADDRESS = 0, VARIABLE = 1, ASSIGNED_ADDRESS = 4 };
  LLVMValueRef callee = direct_callee(instruction);
  bool assigns = callee && text_is(name_of(callee), "llvm.dbg.assign");
  if (!assigns && !LLVMIsADbgDeclareInst(instruction))
    return true;
  LLVMValueRef address = LLVMGetOperand(instruction, assigns ? ASSIGNED_ADDRESS : DECLARED_ADDRESS);
  return !LLVMIsAValueAsMetadata(address) ||
         note(locals, LLVMGetOperand(address, 0),
              LLVMValueAsMetadata(LLVMGetOperand(instruction, VARIABLE)), error);
}

bool locals_find(LLVMModuleRef module, Locals *locals, Error *error) {
  LLVMBool had_records = LLVMIsNewDbgInfoFormat(module);
  LLVMSetIsNewDbgInfoFormat(module, false);
  bool found = visit_instructions(module, visit_intrinsic, locals, error);
  LLVMSetIsNewDbgInfoFormat(module, had_records);
  return found;
}

#endif
