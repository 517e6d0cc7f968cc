#include "analysis/instrument/work.h"

#include "analysis/ir/llvm.h"

static bool is_scalable(LLVMTypeRef type) {
  return LLVMGetTypeKind(type) == LLVMScalableVectorTypeKind;
}

static uint64_t lanes_of(LLVMTypeRef type) {
  bool is_vector = is_scalable(type) || LLVMGetTypeKind(type) == LLVMVectorTypeKind;
  return is_vector ? LLVMGetVectorSize(type) : 1;
}

static Tally *tally_for(Work *work, LLVMTypeRef type) {
  return is_scalable(type) ? &work->scaled : &work->fixed;
}

static void add_flops(Work *work, LLVMTypeRef type, uint64_t per_lane) {
  tally_for(work, type)->flops += per_lane * lanes_of(type);
}

static void add_access(Work *work, Access access) {
  work->accesses[work->access_count++] = access;
  if (access.shape == ACCESS_RANGE)
    return;
  *(access.is_store ? &work->fixed.stores : &work->fixed.loads) += 1;
  Tally *tally = access.is_scalable ? &work->scaled : &work->fixed;
  if (access.shape == ACCESS_WHOLE)
    *(access.is_store ? &tally->bytes_stored : &tally->bytes_loaded) += access.bytes;
}

static void add_whole(Work *work, LLVMValueRef pointer, LLVMValueRef value, bool is_store,
                      LLVMTargetDataRef layout) {
  // Asking LLVM for the size of a scalable type is fatal. An aggregate that holds one holds
  // nothing else, so it is a number of copies of its first member.
  LLVMTypeRef member = LLVMTypeOf(value);
  uint64_t copies = 1;
  for (;;) {
    LLVMTypeKind kind = LLVMGetTypeKind(member);
    if (kind == LLVMArrayTypeKind) {
      copies *= LLVMGetArrayLength2(member);
      member = LLVMGetElementType(member);
    } else if (kind == LLVMStructTypeKind && LLVMCountStructElementTypes(member) > 0) {
      copies *= LLVMCountStructElementTypes(member);
      member = LLVMStructGetTypeAtIndex(member, 0);
    } else {
      break;
    }
  }
  if (LLVMGetTypeKind(member) == LLVMTargetExtTypeKind) {
    work->is_opaque = true;
    return;
  }
  Access access = {.is_store = is_store, .is_scalable = is_scalable(member), .pointer = pointer};
  if (access.is_scalable) {
    uint64_t bits = lanes_of(member) * LLVMSizeOfTypeInBits(layout, LLVMGetElementType(member));
    access.bytes = copies * ((bits + 7) / 8);
  } else {
    access.bytes = LLVMStoreSizeOfType(layout, LLVMTypeOf(value));
  }
  add_access(work, access);
}

// Whether `name` is `stem`, alone or with the types of an overloaded intrinsic after it.
static bool has_stem(Text name, const char *stem) {
  return text_consume(&name, text_of(stem)) && (name.size == 0 || name.data[0] == '.');
}

static bool has_any_stem(Text name, const char *const *stems) {
  for (; *stems; stems++)
    if (has_stem(name, *stems))
      return true;
  return false;
}

#define STEMS(...) ((const char *const[]){__VA_ARGS__, NULL})

static bool add_masked(Work *work, LLVMValueRef call, Text name, LLVMTargetDataRef layout) {
  static const struct {
    const char *stem;
    AccessShape shape;
    bool is_store;
  } forms[] = {
      {"masked.load", ACCESS_MASKED, false},       {"masked.store", ACCESS_MASKED, true},
      {"masked.gather", ACCESS_SCATTERED, false},  {"masked.scatter", ACCESS_SCATTERED, true},
      {"masked.expandload", ACCESS_PACKED, false}, {"masked.compressstore", ACCESS_PACKED, true},
  };
  for (size_t i = 0; i < COUNT_OF(forms); i++) {
    if (!has_stem(name, forms[i].stem))
      continue;
    bool is_store = forms[i].is_store;
    LLVMTypeRef type = LLVMTypeOf(is_store ? LLVMGetOperand(call, 0) : call);
    // Before LLVM 22 an alignment precedes the mask, so count from the end.
    unsigned mask = LLVMGetNumArgOperands(call) - (is_store ? 1 : 2);
    add_access(work, (Access){.shape = forms[i].shape,
                              .is_store = is_store,
                              .is_scalable = is_scalable(type),
                              .bytes = LLVMStoreSizeOfType(layout, LLVMGetElementType(type)),
                              .pointer = LLVMGetOperand(call, is_store ? 1 : 0),
                              .mask = LLVMGetOperand(call, mask)});
    return true;
  }
  return false;
}

static Transfer transfer_named(Text name) {
  if (has_any_stem(name, STEMS("memset", "__memset_chk")))
    return TRANSFER_SET;
  if (has_any_stem(name, STEMS("memcpy", "__memcpy_chk")))
    return TRANSFER_COPY;
  return has_any_stem(name, STEMS("memmove", "__memmove_chk")) ? TRANSFER_MOVE : TRANSFER_NONE;
}

static bool add_transfer(Work *work, LLVMValueRef call, Text name) {
  Transfer transfer = transfer_named(name);
  bool sets = transfer == TRANSFER_SET;
  if (transfer == TRANSFER_NONE || !argument_is(call, 0, LLVMPointerTypeKind) ||
      !argument_is(call, 1, sets ? LLVMIntegerTypeKind : LLVMPointerTypeKind) ||
      !argument_is(call, 2, LLVMIntegerTypeKind))
    return false;
  work->transfer = transfer;
  Access side = {.shape = ACCESS_RANGE, .length = LLVMGetOperand(call, 2)};
  if (!sets) {
    side.pointer = LLVMGetOperand(call, 1);
    add_access(work, side);
  }
  side.pointer = LLVMGetOperand(call, 0);
  side.is_store = true;
  add_access(work, side);
  return true;
}

static void add_intrinsic_flops(Work *work, LLVMValueRef call, Text name) {
  // Under -frounding-math and its like, these stand in for the instructions.
  if (text_consume(&name, TEXT("experimental.constrained.")) &&
      has_any_stem(name, STEMS("fadd", "fsub", "fmul", "fdiv", "frem", "fcmp", "fcmps", "fpext",
                               "fptrunc", "fptosi", "fptoui", "sitofp", "uitofp"))) {
    add_flops(work, LLVMTypeOf(call), 1);
  } else if (has_any_stem(name, STEMS("fma", "fmuladd"))) {
    add_flops(work, LLVMTypeOf(call), 2);
  } else if (has_any_stem(name, STEMS("vector.reduce.fadd", "vector.reduce.fmul",
                                      "vector.partial.reduce.fadd"))) {
    add_flops(work, LLVMTypeOf(LLVMGetOperand(call, 1)), 1); // Each lane joins the start value.
  } else if (text_starts_with(name, TEXT("vector.reduce.fm"))) {
    // A minimum or maximum has no start value. A tally cannot say vscale * lanes - 1.
    add_flops(work, LLVMTypeOf(LLVMGetOperand(call, 0)), 1);
    work->fixed.flops -= work->fixed.flops > 0;
  }
}

static bool is_opaque_intrinsic(LLVMValueRef call, Text name) {
  if (has_any_stem(name, STEMS("vp", "matrix", "experimental.vp", "experimental.vector.histogram",
                               "experimental.memset")))
    return true;
  if (!has_any_stem(name, STEMS("x86", "aarch64", "arm", "riscv", "ppc", "s390", "loongarch")))
    return false;
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
    if (argument_is(call, i, LLVMPointerTypeKind))
      return true;
  return false;
}

static void add_call(Work *work, LLVMValueRef call, LLVMTargetDataRef layout) {
  LLVMValueRef callee = direct_callee(call);
  Text name = callee ? name_of(callee) : TEXT("");
  if (!callee || !LLVMIsAFunction(callee) || !LLVMGetIntrinsicID(callee)) {
    // A memcpy that the module defines is counted by its own instructions.
    bool is_transfer = callee && LLVMIsDeclaration(callee) && add_transfer(work, call, name);
    work->fixed.calls = !is_transfer && !LLVMIsAInlineAsm(LLVMGetCalledValue(call));
    return;
  }
  text_consume(&name, TEXT("llvm."));
  if (has_any_stem(name, STEMS("dbg", "lifetime"))) {
    *work = (Work){.is_nothing = true};
  } else if (!add_masked(work, call, name, layout) && !add_transfer(work, call, name)) {
    add_intrinsic_flops(work, call, name);
    work->is_opaque = is_opaque_intrinsic(call, name);
  }
}

static void add_ops(Work *work, LLVMValueRef instruction, LLVMOpcode opcode) {
  if (opcode == LLVMGetElementPtr) {
    for (int i = 1; i < LLVMGetNumOperands(instruction); i++)
      work->fixed.ops += LLVMIsConstant(LLVMGetOperand(instruction, (unsigned)i)) ? 1 : 2;
  } else if (opcode != LLVMPHI && opcode != LLVMBitCast && opcode != LLVMLandingPad) {
    tally_for(work, LLVMTypeOf(instruction))->ops = lanes_of(LLVMTypeOf(instruction));
  }
}

static bool is_flop(LLVMOpcode opcode) {
  static const LLVMOpcode flops[] = {LLVMFAdd,   LLVMFSub,   LLVMFMul,  LLVMFDiv,    LLVMFRem,
                                     LLVMFNeg,   LLVMFCmp,   LLVMFPExt, LLVMFPTrunc, LLVMFPToSI,
                                     LLVMFPToUI, LLVMSIToFP, LLVMUIToFP};
  for (size_t i = 0; i < COUNT_OF(flops); i++)
    if (flops[i] == opcode)
      return true;
  return false;
}

Work work_of(LLVMValueRef instruction, LLVMTargetDataRef layout) {
  Work work = {0};
  LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  add_ops(&work, instruction, opcode);
  if (opcode == LLVMLoad) {
    add_whole(&work, LLVMGetOperand(instruction, 0), instruction, false, layout);
  } else if (opcode == LLVMStore) {
    add_whole(&work, LLVMGetOperand(instruction, 1), LLVMGetOperand(instruction, 0), true, layout);
  } else if (opcode == LLVMAtomicRMW || opcode == LLVMAtomicCmpXchg) {
    add_whole(&work, LLVMGetOperand(instruction, 0), LLVMGetOperand(instruction, 1), false, layout);
    add_whole(&work, LLVMGetOperand(instruction, 0), LLVMGetOperand(instruction, 1), true, layout);
  } else if (opcode == LLVMBr) {
    work.fixed.cond_branches = LLVMIsConditional(instruction) != 0;
  } else if (opcode == LLVMCall || opcode == LLVMInvoke || opcode == LLVMCallBr) {
    add_call(&work, instruction, layout);
  } else if (is_flop(opcode)) {
    add_flops(&work, LLVMTypeOf(instruction), 1);
  }
  return work;
}

static uint64_t lanes_not_off(LLVMValueRef mask) {
  uint64_t lanes = lanes_of(LLVMTypeOf(mask));
  if (LLVMIsNull(mask))
    return 0;
  if (!LLVMIsAConstantVector(mask))
    return lanes;
  uint64_t active = 0;
  for (unsigned lane = 0; lane < lanes; lane++)
    active += !LLVMIsNull(LLVMGetOperand(mask, lane));
  return active;
}

Tally work_static_tally(const Work *work) {
  Tally tally = work->fixed;
  tally.bytes_loaded += work->scaled.bytes_loaded;
  tally.bytes_stored += work->scaled.bytes_stored;
  tally.flops += work->scaled.flops;
  tally.ops += work->scaled.ops;
  const Access *access = &work->accesses[0];
  if (access->mask)
    *(access->is_store ? &tally.bytes_stored : &tally.bytes_loaded) +=
        access->bytes * lanes_not_off(access->mask);
  return tally;
}

static bool add_within_range(uint64_t *sum, uint64_t more) {
  return !__builtin_add_overflow(*sum, more, sum) && *sum <= INT64_MAX;
}

bool tally_add(Tally *sum, const Tally *more) {
  return add_within_range(&sum->loads, more->loads) &&
         add_within_range(&sum->stores, more->stores) &&
         add_within_range(&sum->bytes_loaded, more->bytes_loaded) &&
         add_within_range(&sum->bytes_stored, more->bytes_stored) &&
         add_within_range(&sum->flops, more->flops) && add_within_range(&sum->ops, more->ops) &&
         add_within_range(&sum->cond_branches, more->cond_branches) &&
         add_within_range(&sum->calls, more->calls);
}
