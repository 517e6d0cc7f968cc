// What instrumented code and the runtime agree on, for 64-bit targets.
//
// Each entry point's name has the version that brought it, and it never changes after that. So an
// old object links with a new runtime, and a new object fails to link or load with an old one, for
// want of irstat_vN_register. No entry point throws or changes errno, and all may be called from
// any thread.
#pragma once

#include "analysis/runtime/format.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Of the constructor and the destructor below: before and after all of the program's own.
enum { IRSTAT_PRIORITY = 1 };

// ---- Modules

typedef struct {
  const void *address; // Null for a thread-local variable, which has no single address.
  uint64_t size;
  uint64_t structure;
} IrstatGlobal;

// Each module has one, private and writable. Its structures are numbered as in the profile: the
// sites from 0, then the variables. The accesses are numbered from 0 by themselves.
typedef struct {
  void *state; // The runtime's; starts null.
  const unsigned char *description;
  uint64_t description_size;
  uint64_t track; // IrstatTrack
  uint64_t counter_count;
  uint64_t site_count;
  uint64_t variable_count;
  uint64_t access_count;
  const IrstatGlobal *globals;
  uint64_t global_count;
} IrstatModule;

// Called by a constructor and a destructor. The profile is written after the last destructor.
void irstat_v1_register(IrstatModule *module);
void irstat_v2_register(IrstatModule *module); // The same, for a description with details.
void irstat_v1_unregister(IrstatModule *module);

// Called before _exit, _Exit, quick_exit and the exec family, which run no destructors.
void irstat_v1_write_profile(void);

// ---- Counting
//
// Each thread has an array of 64-bit words for each module, which it changes without atomics:
//   counter_count                  counters
//   site_count + variable_count    times IRSTAT_FIGURE_COUNT figures
//   access_count                   times an IrstatAccess
// The module keeps its address in a private thread-local pointer, the slot. A function starts with
//   words = slot ? slot : irstat_v1_words(&module, &slot);
// and counts with words[counter] += 1. A call may throw, exit, longjmp or fork, so what follows it
// needs a counter of its own.
uint64_t *irstat_v1_words(IrstatModule *module, uint64_t **slot);

// ---- The heap

// A size that stands for strlen(address) + 1.
#define IRSTAT_SIZE_OF_STRING UINT64_MAX

// After an allocator has returned, with any track. Null and MAP_FAILED are failures and count as
// nothing; pass null for a posix_memalign that failed.
void irstat_v1_allocated(uint64_t *words, uint64_t site, const void *address, uint64_t size);

// The rest of this file is not for IRSTAT_TRACK_COUNTS, in which realloc is as any other allocator.

// Before free, operator delete and the like, and before munmap: afterwards the address may be
// another thread's.
void irstat_v1_freeing(const void *address);
void irstat_v1_unmapping(const void *address, uint64_t size);

// Before and after realloc, in place of irstat_v1_allocated. The first gives the second's ticket.
uint64_t irstat_v1_reallocating(const void *old);
void irstat_v1_reallocated(uint64_t *words, uint64_t site, const void *address, uint64_t size,
                           const void *old, uint64_t ticket);

// ---- The stack
//
// `frame` is llvm.frameaddress(0). A function with stack variables must be noinline, so that the
// frame is its own, and lose its lifetime markers, so that its variables share no bytes.

// Ends the variables of this frame and of deeper ones. A function with variables calls it on
// entry, and before each ret, resume and musttail call.
void irstat_v1_frame_reset(const void *frame);

// After each alloca.
void irstat_v1_stack_variable(uint64_t *words, uint64_t structure, const void *address,
                              uint64_t size, const void *frame);

// Ends the variables below llvm.stacksave(). Called in any function after a landingpad, a call
// that returns twice, and llvm.stackrestore.
void irstat_v1_stack_trim(const void *stack_pointer);

// ---- Loads and stores
//
// An access is one direction of one instruction: a memcpy or an atomicrmw has two. All its bytes go
// to the structure that holds the first. It remembers the last range that it touched:
//   if (address - access->low < access->size && *access->guard == access->stamp)
//     access->operations += 1, access->bytes += size;
//   else
//     irstat_v1_load(words, index, address, size);    // or irstat_v1_store
// The guard is null while the size is 0, and is read as a monotonic atomic. The test is only a
// short cut: the call alone is right too, as for the lanes of a gather.
//
// Where the address is known to lie in one of the module's variables, code may instead add to that
// structure's IRSTAT_FIGURE_LOAD_OPS and the like in `words`.
typedef struct {
  uint64_t low;
  uint64_t size;
  const uint64_t *guard;
  uint64_t stamp;
  uint64_t operations;
  uint64_t bytes;
  void *traffic; // The runtime's: where `operations` and `bytes` belong.
} IrstatAccess;

void irstat_v1_load(uint64_t *words, uint64_t access, const void *address, uint64_t size);
void irstat_v1_store(uint64_t *words, uint64_t access, const void *address, uint64_t size);

// ---- IRSTAT_TRACK_LOCALITY

// In place of all of the above for loads and stores. `size` is not 0. `known` is 0, or one more
// than the structure in which the address is known to lie.
void irstat_v2_touch(uint64_t *words, uint64_t access, const void *address, uint64_t size,
                     uint64_t is_store, uint64_t known);

// ---- IRSTAT_TRACK_STACKS
//
// Each path has counters of its own, and before them an IrstatCall for each call that the function
// has, the first one last. The word before `words` points to the thread's current IrstatCall. A
// function starts with
//   caller = *current;
//   counters = caller->latest->key == KEY ? caller->latest->counters : irstat_v2_enter(...);
// where KEY is ((uintptr_t)words << IRSTAT_KEY_SHIFT) + function. It sets *current before each
// call, and puts `caller` back before it returns. No stack is kept, so an exception or a longjmp
// leaves nothing to mend.
enum { IRSTAT_KEY_SHIFT = 8, IRSTAT_MOST_FUNCTIONS = 4096 << IRSTAT_KEY_SHIFT };

typedef struct IrstatCallee {
  uint64_t key;
  uint64_t *counters;
} IrstatCallee;

typedef struct {
  const IrstatCallee *latest;
  void *callees, *allocations, *path; // The runtime's.
} IrstatCall;

uint64_t *irstat_v2_enter(uint64_t *words, uint64_t function, uint64_t first_counter,
                          uint64_t counter_count, uint64_t first_call, uint64_t call_count);

#ifdef __cplusplus
}
#endif
