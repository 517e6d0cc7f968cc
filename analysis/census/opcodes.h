// Counts instructions by opcode. The list is LLVM 22's whichever LLVM is linked, so that tables
// from different builds have the same columns.
#pragma once

#include "analysis/base/common.h"

// X(name in Instruction.def), in that file's order.
// clang-format off
#define OPCODES(X) \
  X(Ret) X(Br) X(Switch) X(IndirectBr) X(Invoke) X(Resume) X(Unreachable) X(CleanupRet) \
  X(CatchRet) X(CatchSwitch) X(CallBr) X(FNeg) X(Add) X(FAdd) X(Sub) X(FSub) X(Mul) X(FMul) \
  X(UDiv) X(SDiv) X(FDiv) X(URem) X(SRem) X(FRem) X(Shl) X(LShr) X(AShr) X(And) X(Or) X(Xor) \
  X(Alloca) X(Load) X(Store) X(GetElementPtr) X(Fence) X(AtomicCmpXchg) X(AtomicRMW) X(Trunc) \
  X(ZExt) X(SExt) X(FPToUI) X(FPToSI) X(UIToFP) X(SIToFP) X(FPTrunc) X(FPExt) X(PtrToInt) \
  X(PtrToAddr) X(IntToPtr) X(BitCast) X(AddrSpaceCast) X(CleanupPad) X(CatchPad) X(ICmp) X(FCmp) \
  X(PHI) X(Call) X(Select) X(UserOp1) X(UserOp2) X(VAArg) X(ExtractElement) X(InsertElement) \
  X(ShuffleVector) X(ExtractValue) X(InsertValue) X(LandingPad) X(Freeze)
// clang-format on

enum {
#define X(name) OPCODE_##name,
  OPCODES(X)
#undef X
      OPCODE_COUNT
};

typedef struct {
  uint32_t values[OPCODE_COUNT];
} OpcodeCounts;

static inline bool opcode_is_terminator(unsigned opcode) {
  return opcode <= OPCODE_CallBr;
}

// Whether it starts a block that exceptions lead to.
static inline bool opcode_is_pad(unsigned opcode) {
  return opcode == OPCODE_LandingPad || opcode == OPCODE_CatchSwitch || opcode == OPCODE_CatchPad ||
         opcode == OPCODE_CleanupPad;
}

static inline bool opcode_is_call(unsigned opcode) {
  return opcode == OPCODE_Call || opcode == OPCODE_Invoke || opcode == OPCODE_CallBr;
}

static inline bool opcode_is_cast(unsigned opcode) {
  return opcode >= OPCODE_Trunc && opcode <= OPCODE_AddrSpaceCast;
}

static inline int64_t opcode_total(const OpcodeCounts *counts) {
  int64_t total = 0;
  for (size_t opcode = 0; opcode < OPCODE_COUNT; opcode++)
    total += counts->values[opcode];
  return total;
}
