// Describes an AArch64 instruction from its syntax, in which the destination comes first.
#include "analysis/machine/instruction.h"

#include <ctype.h>

static void describe_flow(const Assembly *assembly, MachineInstruction *instruction) {
  Text name = assembly->mnemonic;
  if (mnemonic_is(name, "ret* brk udf"))
    instruction->flow = FLOW_END;
  else if (mnemonic_is(name, "bl blr*"))
    instruction->flow = FLOW_CALL;
  else if (mnemonic_is(name, "b br bra*"))
    instruction->flow = FLOW_JUMP;
  else if (mnemonic_is(name, "b.* bc.* cb* tbz tbnz"))
    instruction->flow = FLOW_BRANCH;
  if (instruction->flow == FLOW_BRANCH || mnemonic_is(name, "b bl")) {
    instruction->target = TARGET_CODE;
    instruction->amount = operand_number(assembly->operands[assembly->count - 1]);
  }
}

// The literal at `index`, with the "lsl #12" that may follow it.
static int64_t shifted_literal(const Assembly *assembly, size_t index) {
  return operand_number(assembly->operands[index]) * (assembly->count > index + 1 ? 4096 : 1);
}

static StackEffect stack_effect(const Assembly *assembly, int64_t *amount) {
  Text name = assembly->mnemonic;
  const Text *operands = assembly->operands;
  Text address = assembly->count ? operands[assembly->count - 1] : TEXT("");
  bool sets_sp = text_is(operands[0], "sp");
  if (mnemonic_is(name, "st*") && text_ends_with(address, TEXT("]!")) &&
      text_consume(&address, TEXT("[sp, "))) {
    *amount = -operand_number(address);
    return STACK_GROW;
  }
  if (text_is(name, "sub") && text_is(operands[1], "sp") &&
      text_starts_with(operands[2], TEXT("#"))) {
    *amount = shifted_literal(assembly, 2);
    return sets_sp ? STACK_GROW : STACK_SET_LIMIT;
  }
  // GCC's large frames go through x12. Windows' go through x15, in units of 16 bytes.
  if (text_is(name, "mov") && mnemonic_is(operands[0], "x12 x13 x15") &&
      text_starts_with(operands[1], TEXT("#"))) {
    *amount =
        (int64_t)(uint32_t)operand_number(operands[1]) * (text_is(operands[0], "x15") ? 16 : 1);
    return STACK_LOAD_SIZE;
  }
  if (sets_sp && mnemonic_is(name, "sub and"))
    return text_is(name, "sub") ? STACK_GROW_BY_SIZE : STACK_ALIGN;
  bool pops = mnemonic_is(name, "ld*") && text_contains(assembly->all, TEXT("[sp], #"));
  return pops || (sets_sp && text_is(name, "add")) ? STACK_SHRINK : STACK_UNTOUCHED;
}

static bool is_register(Text operand, const char *letters) {
  return operand.size > 1 && strchr(letters, operand.data[0]) &&
         isdigit((unsigned char)operand.data[1]);
}

// It is 0 for one element, such as "v0.s[1]". An SVE register counts as its least size.
static unsigned vector_bits(Text operand) {
  text_consume(&operand, TEXT("{ "));
  Text number;
  if (is_register(operand, "z"))
    return 128;
  if (!is_register(operand, "v") || !text_next(&operand, '.', &number))
    return 0;
  if (mnemonic_is(operand, "16b* 8h* 4s* 2d* 1q*"))
    return 128;
  return mnemonic_is(operand, "8b* 4h* 2s*") ? 64 : 0;
}

static Work vector_work(const Assembly *assembly, bool touches_data) {
  Text name = assembly->mnemonic;
  Text source = assembly->operands[1];
  if (mnemonic_is(name, "ld1r* ld2* ld3* ld4* st2* st3* st4*"))
    return WORK_SHUFFLE;
  if (mnemonic_is(name, "ld* st*"))
    return touches_data ? WORK_WIDE_MOVE : WORK_PLAIN;
  // These copy a register or load a constant.
  if (mnemonic_is(name, "movi mvni movprfx") ||
      (mnemonic_is(name, "mov fmov") && assembly->count == 2 &&
       !text_ends_with(source, TEXT("]")) &&
       (vector_bits(source) || text_starts_with(source, TEXT("#")))))
    return WORK_PLAIN;
  if (mnemonic_is(name, "bif bit bsl") ||
      (text_is(name, "fneg") && text_equal(source, assembly->operands[0])))
    return WORK_MAYBE_PACKED;
  return mnemonic_is(name, "dup mov ext zip* uzp* trn* rev* tbl tbx") ? WORK_SHUFFLE
                                                                      : WORK_ARITHMETIC;
}

void aarch64_describe(const Assembly *assembly, MachineInstruction *instruction) {
  Text name = assembly->mnemonic;
  describe_flow(assembly, instruction);
  if (instruction->flow == FLOW_ON)
    instruction->stack = (uint8_t)stack_effect(assembly, &instruction->amount);
  bool touches_data =
      !text_contains(assembly->all, TEXT("[sp")) && !text_contains(assembly->all, TEXT("[x29"));
  instruction->stores = touches_data && mnemonic_is(name, "st*");
  for (size_t i = 0; i < assembly->count; i++)
    instruction->bits = (uint16_t)larger(instruction->bits, vector_bits(assembly->operands[i]));
  if (is_register(assembly->operands[0], "q") && mnemonic_is(name, "ld* st*"))
    instruction->bits = 128;
  if (instruction->bits)
    instruction->work = (uint8_t)vector_work(assembly, touches_data);
  else if (mnemonic_is(name, "f* scvtf ucvtf"))
    instruction->work = WORK_SCALAR_REAL;
  else if (mnemonic_is(name, "nop udf"))
    instruction->work = WORK_PADDING;
}
