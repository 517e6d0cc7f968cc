// Tells which functions only pass on what a call gave them, as an allocator's wrapper does.
//
// For the function that holds the call, the result must reach a `ret`. An inlined function has no
// `ret` left. It is taken to return the result if that is used beyond its own code and it returns a
// pointer. Where the debug info has no types, it must not have stored the pointer either.
#include "analysis/instrument/allocators.h"
#include "analysis/instrument/stages.h"

#include <llvm-c/DebugInfo.h>

enum { MOST_USES = 256 };

typedef struct {
  LLVMValueRef carriers[MOST_USES]; // The result, what is derived from it, and locals that hold it.
  size_t carrier_count;
  LLVMValueRef users[MOST_USES];
  bool is_store[MOST_USES]; // Of the pointer itself, to anything but a local.
  size_t user_count;
  bool is_returned;
} Flow;

static void add_carrier(Flow *flow, LLVMValueRef value) {
  for (size_t i = 0; i < flow->carrier_count; i++)
    if (flow->carriers[i] == value)
      return;
  if (flow->carrier_count < MOST_USES)
    flow->carriers[flow->carrier_count++] = value;
}

static bool is_pointer_local(LLVMValueRef value) {
  return LLVMIsAAllocaInst(value) &&
         LLVMGetTypeKind(LLVMGetAllocatedType(value)) == LLVMPointerTypeKind;
}

static void follow(Flow *flow, LLVMValueRef carrier, LLVMValueRef user) {
  if (LLVMIsAAllocaInst(carrier)) {
    if (LLVMIsALoadInst(user))
      add_carrier(flow, user);
    return;
  }
  bool is_stored = LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) == carrier;
  bool stays_local = is_stored && is_pointer_local(LLVMGetOperand(user, 1));
  if (stays_local)
    add_carrier(flow, LLVMGetOperand(user, 1));
  if (LLVMIsAPHINode(user) || LLVMIsASelectInst(user) || LLVMIsACastInst(user) ||
      LLVMIsAGetElementPtrInst(user) || LLVMIsAFreezeInst(user) || LLVMIsABinaryOperator(user))
    add_carrier(flow, user);
  flow->is_returned |=
      LLVMIsAReturnInst(user) && LLVMGetTypeKind(LLVMTypeOf(carrier)) == LLVMPointerTypeKind;
  if (flow->user_count < MOST_USES) {
    flow->is_store[flow->user_count] = is_stored && !stays_local;
    flow->users[flow->user_count++] = user;
  }
}

// One inlined copy of a function is known by the place that it was inlined at.
static bool is_within_copy(LLVMMetadataRef location, LLVMMetadataRef inlined_at) {
  while (location && location != inlined_at)
    location = LLVMDILocationGetInlinedAt(location);
  return location != NULL;
}

static bool inlined_frame_returns(const Flow *flow, LLVMMetadataRef frame, LLVMContextRef context) {
  Returned type = frame_returns(frame, context);
  bool leaves = flow->is_returned;
  bool is_stored_within = false;
  for (size_t i = 0; i < flow->user_count; i++) {
    LLVMMetadataRef location = LLVMInstructionGetDebugLoc(flow->users[i]);
    bool is_within = location && is_within_copy(LLVMDILocationGetInlinedAt(location),
                                                LLVMDILocationGetInlinedAt(frame));
    leaves |= location && !is_within;
    is_stored_within |= is_within && flow->is_store[i];
  }
  return leaves && (type == RETURNS_POINTER || (type == RETURNS_UNKNOWN && !is_stored_within));
}

uint64_t count_returning_frames(LLVMValueRef call) {
  Flow flow = {0};
  AllocatorCall allocator;
  if (allocator_call_of(call, &allocator) && allocator.out && is_pointer_local(allocator.out))
    add_carrier(&flow, allocator.out);
  else if (LLVMGetTypeKind(LLVMTypeOf(call)) == LLVMPointerTypeKind)
    add_carrier(&flow, call);
  for (size_t i = 0; i < flow.carrier_count; i++) {
    EACH_OF(use, LLVMGetFirstUse(flow.carriers[i]), LLVMGetNextUse) {
      follow(&flow, flow.carriers[i], LLVMGetUser(use));
    }
  }
  uint64_t count = 0;
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(call));
  for (LLVMMetadataRef frame = LLVMInstructionGetDebugLoc(call);
       frame && LLVMDILocationGetInlinedAt(frame);
       frame = LLVMDILocationGetInlinedAt(frame), count++)
    if (!is_library_frame(frame) && !inlined_frame_returns(&flow, frame, context))
      return count;
  return count + flow.is_returned;
}
