#include "analysis/instrument/allocators.h"

#include "analysis/base/array.h"
#include "analysis/ir/llvm.h"

typedef struct {
  const char *name;
  AllocatorKind kind;
  // A letter for each leading argument: size, count, old, 'p' for out, and '-' for any other.
  const char *arguments;
} Allocator;

static const Allocator allocators[] = {
    {"malloc", ALLOCATOR_NEW, "s"},
    {"calloc", ALLOCATOR_NEW, "cs"},
    {"valloc", ALLOCATOR_NEW, "s"},
    {"pvalloc", ALLOCATOR_NEW, "s"},
    {"memalign", ALLOCATOR_NEW, "-s"},
    {"aligned_alloc", ALLOCATOR_NEW, "-s"},
    {"posix_memalign", ALLOCATOR_THROUGH, "p-s"},
    {"realloc", ALLOCATOR_RESIZE, "os"},
    {"reallocarray", ALLOCATOR_RESIZE, "ocs"},
    {"strdup", ALLOCATOR_STRING, "-"},
    {"strndup", ALLOCATOR_STRING, "--"},
    {"__strdup", ALLOCATOR_STRING, "-"},
    {"__strndup", ALLOCATOR_STRING, "--"},
    {"free", ALLOCATOR_FREE, "o"},
    {"free_sized", ALLOCATOR_FREE, "o-"},
    {"free_aligned_sized", ALLOCATOR_FREE, "o--"},
    {"mmap", ALLOCATOR_MAP, "-s----"},
    {"mmap64", ALLOCATOR_MAP, "-s----"},
    {"mremap", ALLOCATOR_REMAP, "o-s-"},
    {"munmap", ALLOCATOR_UNMAP, "os"},
    {"__rust_alloc", ALLOCATOR_NEW, "s-"},
    {"__rust_alloc_zeroed", ALLOCATOR_NEW, "s-"},
    {"__rust_realloc", ALLOCATOR_RESIZE, "o--s"},
    {"__rust_dealloc", ALLOCATOR_FREE, "o--"},
};

// The replaceable operators. Any other is a placement form, which hands out what it does not own.
static const Allocator *find_operator(Text name) {
  static const Allocator operator_new = {"operator new", ALLOCATOR_NEW, "s"};
  static const Allocator operator_delete = {"operator delete", ALLOCATOR_FREE, "o"};
  bool is_new = text_consume(&name, TEXT("_Znw")) || text_consume(&name, TEXT("_Zna"));
  if (!is_new && !text_consume(&name, TEXT("_ZdlPv")) && !text_consume(&name, TEXT("_ZdaPv")))
    return NULL;
  bool has_size = text_consume(&name, TEXT("m")) || text_consume(&name, TEXT("j")) ||
                  text_consume(&name, TEXT("y"));
  text_consume(&name, TEXT("St11align_val_t"));
  text_consume(&name, TEXT("RKSt9nothrow_t"));
  text_consume(&name, TEXT("12__hot_cold_t"));
  if (name.size > 0 || (is_new && !has_size))
    return NULL;
  return is_new ? &operator_new : &operator_delete;
}

// Newer versions of rustc put their allocator in a crate: _RNvCs1234_7___rustc12___rust_alloc.
static Text without_rust_mangling(Text name) {
  if (!text_starts_with(name, TEXT("_RNvC")))
    return name;
  Text crate = TEXT("7___rustc");
  Text rest = text_from_part(name, crate);
  Text length;
  return text_consume(&rest, crate) && text_next(&rest, '_', &length) ? rest : name;
}

static const Allocator *find_allocator(Text name) {
  if (text_starts_with(name, TEXT("_Z")))
    return find_operator(name);
  for (size_t i = 0; i < COUNT_OF(allocators); i++)
    if (text_is(name, allocators[i].name))
      return &allocators[i];
  return NULL;
}

static bool take_arguments(LLVMValueRef instruction, const char *letters, AllocatorCall *call) {
  if (LLVMGetNumArgOperands(instruction) < strlen(letters))
    return false;
  for (unsigned i = 0; letters[i]; i++) {
    if (letters[i] == '-')
      continue;
    bool is_integer = letters[i] == 's' || letters[i] == 'c';
    if (!argument_is(instruction, i, is_integer ? LLVMIntegerTypeKind : LLVMPointerTypeKind))
      return false;
    if (is_integer)
      *(letters[i] == 's' ? &call->size : &call->count) = LLVMGetOperand(instruction, i);
    else
      *(letters[i] == 'o' ? &call->old : &call->out) = LLVMGetOperand(instruction, i);
  }
  return true;
}

static bool returns_as_expected(LLVMValueRef instruction, AllocatorKind kind) {
  bool gives_status = kind == ALLOCATOR_THROUGH || kind == ALLOCATOR_UNMAP;
  return kind == ALLOCATOR_FREE || LLVMGetTypeKind(LLVMTypeOf(instruction)) ==
                                       (gives_status ? LLVMIntegerTypeKind : LLVMPointerTypeKind);
}

bool allocator_call_of(LLVMValueRef instruction, AllocatorCall *call) {
  LLVMValueRef callee = direct_callee(instruction);
  if (!callee)
    return false;
  Text name = name_of(callee);
  text_consume(&name, TEXT("\1"));
  name = without_rust_mangling(name);
  const Allocator *allocator = find_allocator(name);
  if (!allocator)
    return false;
  *call = (AllocatorCall){.kind = allocator->kind, .name = name};
  return returns_as_expected(instruction, allocator->kind) &&
         take_arguments(instruction, allocator->arguments, call);
}

typedef ARRAY(AllocationSite) Found;

static bool find_sites(Definition holder, Found *found, Error *error) {
  EACH_BLOCK(block, holder.function) {
    EACH_INSTRUCTION(instruction, block) {
      AllocationSite site = {.instruction = instruction, .holder = holder};
      if (allocator_call_of(instruction, &site.call) && allocator_allocates(site.call.kind) &&
          !ARRAY_PUSH(found, site, error))
        return false;
    }
  }
  return true;
}

bool allocation_sites_list(LLVMModuleRef module, Arena *arena, AllocationSites *sites,
                           Error *error) {
  Definitions definitions;
  SCOPED(array_free) Found found = {0};
  if (!definitions_list(module, arena, &definitions, error))
    return false;
  for (size_t i = 0; i < definitions.count; i++)
    if (!find_sites(definitions.items[i], &found, error))
      return false;
  *sites = (AllocationSites){ARENA_NEW(arena, AllocationSite, found.count, error), found.count};
  for (size_t i = 0; sites->items && i < found.count; i++)
    sites->items[i] = found.items[i];
  return sites->items != NULL;
}
