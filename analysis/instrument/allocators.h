// The calls that allocate and free memory.
#pragma once

#include "analysis/ir/definitions.h"

typedef enum {
  ALLOCATOR_NEW,     // Returns `size` bytes, times `count` if there is one; or null.
  ALLOCATOR_RESIZE,  // The same, in place of `old`.
  ALLOCATOR_THROUGH, // posix_memalign: stores the address of `size` bytes at `out`, and returns 0.
  ALLOCATOR_STRING,  // strdup and strndup: the size is the result's strlen + 1.
  ALLOCATOR_MAP,     // mmap: returns `size` bytes, or -1.
  ALLOCATOR_REMAP,   // mremap: the same, in place of `old`.
  ALLOCATOR_FREE,    // Frees `old`.
  ALLOCATOR_UNMAP,   // munmap: frees `size` bytes at `old`, and returns 0.
} AllocatorKind;

// The operands are the call's own, and NULL where the kind has none. `size` and `count` are
// integers of any width; `old` and `out` are pointers.
typedef struct {
  AllocatorKind kind;
  Text name; // The callee's symbol; for Rust, without the mangling: "__rust_alloc".
  LLVMValueRef size, count, old, out;
} AllocatorCall;

// False unless it is a direct call or invoke of a known name, with that function's types.
bool allocator_call_of(LLVMValueRef instruction, AllocatorCall *call);

static inline bool allocator_allocates(AllocatorKind kind) {
  return kind != ALLOCATOR_FREE && kind != ALLOCATOR_UNMAP;
}

typedef struct {
  LLVMValueRef instruction;
  Definition holder; // The function that it stands in.
  AllocatorCall call;
} AllocationSite;

typedef struct {
  AllocationSite *items;
  size_t count;
} AllocationSites;

// The calls that allocate, in the order that llvm-dis prints them. A site's number in its module is
// its index here.
MUST_CHECK bool allocation_sites_list(LLVMModuleRef module, Arena *arena, AllocationSites *sites,
                                      Error *error);
