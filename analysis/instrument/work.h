// The counting rules of docs/profiling.md: what one run of an instruction does.
#pragma once

#include "analysis/base/common.h"

#include <llvm-c/Target.h>

typedef struct {
  uint64_t loads, stores, bytes_loaded, bytes_stored, flops, ops, cond_branches;
  uint64_t calls; // Not those of intrinsics, inline assembly or a Transfer.
} Tally;

typedef enum {
  ACCESS_WHOLE,     // `bytes` at `pointer`.
  ACCESS_MASKED,    // Lane i, if active, is `bytes` at pointer + i * bytes.
  ACCESS_PACKED,    // Expand and compress: the active lanes lie side by side at `pointer`.
  ACCESS_SCATTERED, // Gather and scatter: `pointer` is a vector, with an address for each lane.
  ACCESS_RANGE,     // A side of a Transfer: `length` bytes at `pointer`.
} AccessShape;

typedef struct {
  AccessShape shape;
  bool is_store;
  bool is_scalable; // ACCESS_WHOLE's `bytes`, or the lanes of `mask`, multiply by llvm.vscale.
  uint64_t bytes;
  LLVMValueRef pointer; // In any address space.
  LLVMValueRef mask;    // A vector of i1 for the three shapes with lanes, else NULL.
  LLVMValueRef length;  // An integer of any width for ACCESS_RANGE, else NULL.
} Access;

// The intrinsic or the C library's function.
typedef enum { TRANSFER_NONE, TRANSFER_SET, TRANSFER_COPY, TRANSFER_MOVE } Transfer;

// One run does fixed + vscale * scaled, plus `bytes` for each active lane of an access with a mask.
// A transfer is in neither tally but for its one op; its size is the `length` of accesses[0].
typedef struct {
  Tally fixed;
  Tally scaled;
  Transfer transfer;
  size_t access_count;
  Access accesses[2]; // A load comes before a store.
  bool is_nothing;    // A debug or lifetime intrinsic.
  bool is_opaque; // It has accesses or flops that the rules do not see, as x86's own gathers do.
} Work;

Work work_of(LLVMValueRef instruction, LLVMTargetDataRef layout);
// What is known without running it: vscale is 1, and a lane is active unless it is a constant 0.
Tally work_static_tally(const Work *work);
// False if a sum passes INT64_MAX.
MUST_CHECK bool tally_add(Tally *sum, const Tally *more);
