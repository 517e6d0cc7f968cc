#include "analysis/ir/debug_pruning.h"

#include "analysis/base/interner.h"
#include "analysis/ir/llvm.h"

#include <llvm-c/DebugInfo.h>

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

bool debug_prune(LLVMModuleRef module, Error *error) {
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
