#include "analysis/ir/definitions.h"

#include "analysis/ir/llvm.h"

static size_t count_unnamed(LLVMValueRef first, LLVMValueRef (*next)(LLVMValueRef)) {
  size_t count = 0;
  for (LLVMValueRef global = first; global; global = next(global))
    count += name_of(global).size == 0;
  return count;
}

// Variables, aliases and ifuncs are numbered before functions.
static size_t first_function_number(LLVMModuleRef module) {
  return count_unnamed(LLVMGetFirstGlobal(module), LLVMGetNextGlobal) +
         count_unnamed(LLVMGetFirstGlobalAlias(module), LLVMGetNextGlobalAlias) +
         count_unnamed(LLVMGetFirstGlobalIFunc(module), LLVMGetNextGlobalIFunc);
}

static size_t count_definitions(LLVMModuleRef module) {
  size_t count = 0;
  EACH_FUNCTION(function, module)
    count += !LLVMIsDeclaration(function);
  return count;
}

bool definitions_list(LLVMModuleRef module, Arena *arena, Definitions *definitions, Error *error) {
  *definitions = (Definitions){ARENA_NEW(arena, Definition, count_definitions(module), error), 0};
  if (!definitions->items)
    return false;
  size_t number = first_function_number(module);
  EACH_FUNCTION(function, module) {
    Text name = name_of(function);
    if (name.size == 0) {
      const char *label = arena_printf(arena, error, "@%zu", number++);
      if (!label)
        return false;
      name = text_of(label);
    }
    if (!LLVMIsDeclaration(function))
      definitions->items[definitions->count++] = (Definition){function, name};
  }
  return true;
}
