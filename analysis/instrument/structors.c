#include "analysis/instrument/structors.h"

#include "analysis/base/array.h"
#include "analysis/base/buffer.h"
#include "analysis/ir/llvm.h"

#include <llvm-c/Comdat.h>
#include <llvm-c/Target.h>

enum { ENTRY_PRIORITY, ENTRY_FUNCTION, ENTRY_KEY };
enum { DEFAULT_PRIORITY = 65535 };

static const struct {
  const char *list;
  const char *section;
} names[] = {
    [CONSTRUCTORS] = {"llvm.global_ctors", ".init_array"},
    [DESTRUCTORS] = {"llvm.global_dtors", ".fini_array"},
};

typedef ARRAY(LLVMValueRef) Entries;

// Removes the list from the module.
static bool take_entries(LLVMModuleRef module, Structors which, Entries *entries, Error *error) {
  LLVMValueRef list = LLVMGetNamedGlobal(module, names[which].list);
  LLVMValueRef array = list ? LLVMGetInitializer(list) : NULL;
  for (int i = 0; array && i < LLVMGetNumOperands(array); i++)
    if (!ARRAY_PUSH(entries, LLVMGetOperand(array, (unsigned)i), error))
      return false;
  if (list)
    LLVMDeleteGlobal(list);
  return true;
}

bool structors_add(LLVMModuleRef module, Structors which, LLVMValueRef function, unsigned priority,
                   Error *error) {
  SCOPED(array_free) Entries entries = {0};
  if (!take_entries(module, which, &entries, error))
    return false;
  LLVMContextRef context = LLVMGetModuleContext(module);
  LLVMValueRef parts[] = {LLVMConstInt(LLVMInt32TypeInContext(context), priority, false), function,
                          LLVMConstNull(LLVMTypeOf(function))};
  LLVMValueRef entry =
      entries.count > 0 ? LLVMConstNamedStruct(LLVMTypeOf(entries.items[0]), parts, COUNT_OF(parts))
                        : LLVMConstStructInContext(context, parts, COUNT_OF(parts), false);
  if (!ARRAY_PUSH(&entries, entry, error))
    return false;
  LLVMValueRef array = LLVMConstArray2(LLVMTypeOf(entry), entries.items, entries.count);
  LLVMValueRef list = LLVMAddGlobal(module, LLVMTypeOf(array), names[which].list);
  LLVMSetLinkage(list, LLVMAppendingLinkage);
  LLVMSetInitializer(list, array);
  return true;
}

// An entry with a key runs only if the linker keeps this module's copy of the key.
static bool place_entry(LLVMModuleRef module, Structors which, LLVMValueRef entry, Error *error) {
  LLVMValueRef function = LLVMGetAggregateElement(entry, ENTRY_FUNCTION);
  LLVMValueRef key = LLVMIsAGlobalObject(LLVMGetAggregateElement(entry, ENTRY_KEY));
  if (LLVMIsNull(function) ||
      (key && (LLVMIsDeclaration(key) || LLVMGetLinkage(key) == LLVMAvailableExternallyLinkage)))
    return true;
  SCOPED(buffer_free) Buffer section = {0};
  uint64_t priority = LLVMConstIntGetZExtValue(LLVMGetAggregateElement(entry, ENTRY_PRIORITY));
  buffer_append(&section, text_of(names[which].section));
  if (priority < DEFAULT_PRIORITY)
    buffer_printf(&section, ".%u", (unsigned)priority);
  const char *section_name = buffer_string(&section, error);
  if (!section_name)
    return false;
  LLVMValueRef pointer = LLVMAddGlobal(module, LLVMTypeOf(function), "structor");
  LLVMSetLinkage(pointer, LLVMPrivateLinkage);
  LLVMSetInitializer(pointer, function);
  LLVMSetSection(pointer, section_name);
  LLVMSetAlignment(pointer, LLVMPointerSize(LLVMGetModuleDataLayout(module)));
  if (key)
    LLVMSetComdat(pointer, LLVMGetComdat(key));
  return true;
}

static bool place_list(LLVMModuleRef module, Structors which, Error *error) {
  SCOPED(array_free) Entries entries = {0};
  if (!take_entries(module, which, &entries, error))
    return false;
  for (size_t i = 0; i < entries.count; i++)
    if (!place_entry(module, which, entries.items[i], error))
      return false;
  return true;
}

bool structors_place(LLVMModuleRef module, Error *error) {
  const char *layout = LLVMGetDataLayoutStr(module);
  bool is_elf = !strstr(layout, "m:o") && !strstr(layout, "m:a"); // Mach-O's and XCOFF's mangling.
  return !is_elf ||
         (place_list(module, CONSTRUCTORS, error) && place_list(module, DESTRUCTORS, error));
}
