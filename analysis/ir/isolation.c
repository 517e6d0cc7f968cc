#include "analysis/ir/isolation.h"

#include "analysis/base/error.h"
#include "analysis/base/interner.h"
#include "analysis/base/protocol.h"
#include "analysis/ir/llvm.h"
#include "analysis/ir/optimize.h"

#include <llvm-c/Comdat.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/Types.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// Cuts off the debug information that no pass reads.
//
// Printing a function walks all the metadata that it reaches, which through the members of one C++
// class is most of the module's. Variables, locations and the sizes of types stay.

enum { DWARF_ARRAY_TYPE = 1 };

typedef struct {
  Interner seen;
  ARRAY(LLVMValueRef) pending;
  Arena arena;
} Walk;

static void walk_free(Walk *walk) {
  interner_free(&walk->seen);
  array_free(&walk->pending);
  arena_free(&walk->arena);
}

static bool reach(Walk *walk, LLVMValueRef node, Error *error) {
  size_t known = walk->seen.keys.count;
  size_t number = 0;
  if (!node || !LLVMIsAMDNode(node) || LLVMIsAValueAsMetadata(node))
    return true;
  return interner_add(&walk->seen, KEY_OF(node), &number, error) &&
         (number < known || ARRAY_PUSH(&walk->pending, node, error));
}

static bool reach_metadata(Walk *walk, LLVMContextRef context, LLVMMetadataRef node, Error *error) {
  return !node || reach(walk, LLVMMetadataAsValue(context, node), error);
}

static LLVMMetadataKind kind_of(LLVMValueRef node) {
  return LLVMGetMetadataKind(LLVMValueAsMetadata(node));
}

// A unit lists its globals, enums and imports; a class, its members and template arguments. An
// array's list is its bounds, which can be variables.
static bool has_unread_lists(LLVMValueRef node) {
  return kind_of(node) == LLVMDICompileUnitMetadataKind ||
         (kind_of(node) == LLVMDICompositeTypeMetadataKind &&
          LLVMGetDINodeTag(LLVMValueAsMetadata(node)) != DWARF_ARRAY_TYPE);
}

static bool visit(Walk *walk, LLVMValueRef node, Error *error) {
  unsigned count = LLVMGetMDNodeNumOperands(node);
  LLVMValueRef *operands = ARENA_NEW(&walk->arena, LLVMValueRef, count, error);
  if (!operands)
    return false;
  LLVMGetMDNodeOperands(node, operands);
  bool prunes = has_unread_lists(node);
  for (unsigned i = 0; i < count; i++) {
    if (prunes && operands[i] && kind_of(operands[i]) == LLVMMDTupleMetadataKind)
      LLVMReplaceMDNodeOperandWith(node, i, NULL);
    else if (!reach(walk, operands[i], error))
      return false;
  }
  return true;
}

static bool reach_from(Walk *walk, LLVMContextRef context, LLVMValueRef function, Error *error) {
  EACH_BLOCK(block, function) {
    EACH_INSTRUCTION(instruction, block) {
      LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
      if (location && !reach_metadata(walk, context, LLVMDILocationGetScope(location), error))
        return false;
    }
  }
  return reach_metadata(walk, context, LLVMGetSubprogram(function), error);
}

static bool debug_prune(LLVMModuleRef module, Error *error) {
  SCOPED(walk_free) Walk walk = {0};
  EACH_FUNCTION(function, module) {
    if (!reach_from(&walk, LLVMGetModuleContext(module), function, error))
      return false;
  }
  while (walk.pending.count > 0)
    if (!visit(&walk, walk.pending.items[--walk.pending.count], error))
      return false;
  return true;
}

// ---- Isolating the functions

enum { ORDER_SKIP, ORDER_RUN };

static void make_visible(LLVMValueRef global) {
  LLVMLinkage linkage = LLVMGetLinkage(global);
  if (linkage == LLVMLinkOnceAnyLinkage || linkage == LLVMLinkOnceODRLinkage) {
    LLVMSetLinkage(global,
                   linkage == LLVMLinkOnceAnyLinkage ? LLVMWeakAnyLinkage : LLVMWeakODRLinkage);
  } else if (linkage == LLVMInternalLinkage || linkage == LLVMPrivateLinkage) {
    LLVMSetLinkage(global, LLVMExternalLinkage);
    LLVMSetVisibility(global, LLVMHiddenVisibility);
  } else if (linkage == LLVMAvailableExternallyLinkage) {
    // llvm-extract would drop the very function that it was asked for.
    LLVMSetLinkage(global, LLVMExternalLinkage);
  }
}

// The C API cannot delete a body or an initializer, but the pass in `sweep` does for this linkage.
static void mark_for_dropping(LLVMValueRef global) {
  LLVMSetComdat(global, NULL);
  LLVMSetLinkage(global, LLVMAvailableExternallyLinkage);
}

static void sweep(LLVMModuleRef module) {
  Error error;
  if (pipeline_run(module, "elim-avail-extern,globaldce", NULL, NULL, &error))
    return;
  (void)fputs(error.message, stderr);
  _exit(EXIT_FAILURE);
}

// For an alias or an ifunc.
static void replace_with_declaration(LLVMModuleRef module, LLVMValueRef global) {
  LLVMTypeRef type = LLVMGlobalGetValueType(global);
  unsigned space = LLVMGetPointerAddressSpace(LLVMTypeOf(global));
  LLVMValueRef declaration = LLVMGetTypeKind(type) == LLVMFunctionTypeKind
                                 ? LLVMAddFunction(module, "", type)
                                 : LLVMAddGlobalInAddressSpace(module, type, "", space);
  SCOPED(arena_free) Arena arena = {0};
  Text name = name_of(global);
  Error unnamed;
  if (!arena_keep(&arena, &name, &unnamed))
    name = TEXT("");
  LLVMSetValueName2(global, "", 0);
  LLVMSetValueName2(declaration, name.data, name.size);
  LLVMReplaceAllUsesWith(global, declaration);
  LLVMSetLinkage(global, LLVMPrivateLinkage);
}

static void drop_all_but_functions(LLVMModuleRef module, Definitions definitions) {
  LLVMSetModuleInlineAsm2(module, "", 0);
  EACH_GLOBAL(variable, module) {
    if (!LLVMIsDeclaration(variable)) {
      make_visible(variable);
      mark_for_dropping(variable);
    }
  }
  EACH_OF(alias, LLVMGetFirstGlobalAlias(module), LLVMGetNextGlobalAlias) {
    replace_with_declaration(module, alias);
  }
  EACH_OF(ifunc, LLVMGetFirstGlobalIFunc(module), LLVMGetNextGlobalIFunc) {
    replace_with_declaration(module, ifunc);
  }
  for (size_t i = 0; i < definitions.count; i++)
    make_visible(definitions.items[i].function);
  sweep(module);
}

static LLVMValueRef narrow_to_one(LLVMModuleRef module, Definitions kept) {
  while (kept.count > 1) {
    Definitions first = {kept.items, kept.count / 2};
    Definitions second = {kept.items + first.count, kept.count - first.count};
    bool is_first = child_branch();
    Definitions dropped = is_first ? second : first;
    kept = is_first ? first : second;
    for (size_t i = 0; i < dropped.count; i++)
      mark_for_dropping(dropped.items[i].function);
    sweep(module);
  }
  return kept.items[0].function;
}

// The machine keeps the tables that it builds for a CPU, so each function's process inherits them.
static bool prepare_subtargets(const Isolated *isolated, Error *error) {
  return pipeline_run(isolated->module, "function(require<target-ir>)", isolated->machine, NULL,
                      error);
}

_Noreturn static void serve(const Child *self, Isolated isolated, Definitions definitions,
                            IsolatedWork *work, const void *context) {
  Error error;
  Arena arena = {0};
  Buffer output = {0};
  bool ready = optimizer_target(isolated.module, &arena, &isolated.machine, &error) &&
               debug_prune(isolated.module, &error) && prepare_subtargets(&isolated, &error);
  child_send(self, TEXT(""), ready ? NULL : &error);
  if (!ready)
    _exit(EXIT_SUCCESS);
  drop_all_but_functions(isolated.module, definitions);
  malloc_trim(0); // Each fork copies the page tables, those of earlier analyses' freed memory too.
  isolated.function = narrow_to_one(isolated.module, definitions);
  char order = ORDER_SKIP;
  if (!socket_receive(self->socket, &order, 1, &error))
    _exit(EXIT_FAILURE);
  if (order == ORDER_RUN) {
    bool done = work(&isolated, context, &output, &error) && buffer_check(&output, &error);
    child_send(self, buffer_text(&output), done ? NULL : &error);
  }
  _exit(EXIT_SUCCESS);
}

void isolation_free(Isolation *isolation) {
  child_free(&isolation->child);
}

bool isolation_start(Isolation *isolation, LLVMModuleRef module, Definitions definitions,
                     IsolatedWork *work, const void *context, Error *error) {
  if (definitions.count == 0)
    return true;
  if (!child_start(&isolation->child, error))
    return false;
  if (isolation->child.pid == 0)
    serve(&isolation->child, (Isolated){.module = module}, definitions, work, context);
  SCOPED(buffer_free) Buffer ready = {0};
  return child_receive(&isolation->child, &ready, error);
}

bool isolation_run(Isolation *isolation, size_t index, Buffer *output, Error *error) {
  for (; isolation->next <= index; isolation->next++) {
    char order = isolation->next == index ? ORDER_RUN : ORDER_SKIP;
    if (!socket_send(isolation->child.socket, (Text){&order, 1}, error))
      break; // The child has died, as awaiting it will find.
  }
  return child_receive(&isolation->child, output, error);
}
