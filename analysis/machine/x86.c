// Describes an x86-64 instruction from its AT&T syntax, in which the destination comes last.
#include "analysis/machine/instruction.h"

static bool is_memory(Text operand) {
  return text_contains(operand, TEXT("("));
}

// Spills and constants say nothing of how a loop treats its data.
static bool is_data(Text operand) {
  return is_memory(operand) && !text_contains(operand, TEXT("%rip")) &&
         !text_ends_with(operand, TEXT("(%rsp)")) &&
         !(text_ends_with(operand, TEXT("(%rbp)")) && operand.data[0] == '-');
}

static void describe_flow(const Assembly *assembly, MachineInstruction *instruction) {
  Text name = assembly->mnemonic;
  Text operand = assembly->operands[0];
  if (mnemonic_is(name, "ret* ud1* ud2 hlt int3"))
    instruction->flow = FLOW_END;
  else if (mnemonic_is(name, "call*"))
    instruction->flow = FLOW_CALL;
  else if (mnemonic_is(name, "j* loop*"))
    instruction->flow = mnemonic_is(name, "jmp*") ? FLOW_JUMP : FLOW_BRANCH;
  if (instruction->flow == FLOW_ON || instruction->flow == FLOW_END)
    return;
  if (!text_starts_with(operand, TEXT("*")))
    instruction->target = TARGET_CODE;
  else if (text_ends_with(operand, TEXT("(%rip)")))
    instruction->target = TARGET_SLOT;
  instruction->amount = instruction->size + operand_number(operand);
}

static void set_stack(MachineInstruction *instruction, StackEffect effect, int64_t amount) {
  instruction->stack = (uint8_t)effect;
  instruction->amount = amount;
}

// frame.c knows these numbers.
static int64_t pushed_register(Text operand) {
  static const char *const names[] = {"%rax", "%rcx", "%rsi", "%rdi", "%rbx",
                                      "%rbp", "%r12", "%r13", "%r14", "%r15"};
  for (size_t i = 0; i < COUNT_OF(names); i++)
    if (text_is(operand, names[i]))
      return (int64_t)i;
  return -1;
}

static void describe_stack(const Assembly *assembly, MachineInstruction *instruction) {
  Text name = assembly->mnemonic;
  Text source = assembly->operands[0];
  Text target = assembly->operands[1];
  bool is_literal = text_starts_with(source, TEXT("$"));
  int64_t number = operand_number(source);
  if (mnemonic_is(name, "pushq"))
    set_stack(instruction, STACK_SAVE, pushed_register(source));
  else if (mnemonic_is(name, "popq leave"))
    set_stack(instruction, STACK_SHRINK, 0);
  else if (text_is(target, "%rsp") && is_literal && mnemonic_is(name, "subq addq"))
    set_stack(instruction, (number > 0) == text_is(name, "subq") ? STACK_GROW : STACK_SHRINK,
              number < 0 ? -number : number);
  else if (text_is(name, "subq") && text_is(assembly->all, "%rax, %rsp"))
    set_stack(instruction, STACK_GROW_BY_SIZE, 0);
  else if (text_is(name, "movq") && text_is(assembly->all, "%rsp, %rbp"))
    set_stack(instruction, STACK_SET_FRAME_POINTER, 0);
  else if (text_is(name, "movl") && is_literal && text_is(target, "%eax"))
    set_stack(instruction, STACK_LOAD_SIZE, number);
  else if (text_is(target, "%r11") && text_is(name, "subq") && is_literal)
    set_stack(instruction, STACK_SET_LIMIT, number);
  else if (text_is(target, "%r11") && text_is(name, "leaq") &&
           text_ends_with(source, TEXT("(%rsp)")))
    set_stack(instruction, STACK_SET_LIMIT, -number);
}

// The name is without AVX's "v".
static bool is_scalar_real(Text name) {
  if (mnemonic_is(name, "cvt*"))
    return text_contains(name, TEXT("ss")) || text_contains(name, TEXT("sd")) ||
           text_contains(name, TEXT("sh"));
  return !mnemonic_is(name, "p* broadcast*") &&
         (text_ends_with(name, TEXT("ss")) || text_ends_with(name, TEXT("sd")) ||
          text_ends_with(name, TEXT("sh")));
}

static Work vector_work(const Assembly *assembly, unsigned bits) {
  Text name = assembly->mnemonic;
  text_consume(&name, TEXT("v"));
  const Text *operands = assembly->operands;
  if (is_scalar_real(name))
    return WORK_SCALAR_REAL;
  // With one register as both sources, these only make zeros or ones.
  if (mnemonic_is(name, "movd movq movw") ||
      (mnemonic_is(name, "xorp* pxor* pcmpeq*") && text_equal(operands[0], operands[1])))
    return WORK_PLAIN;
  if (mnemonic_is(name, "movap* movup* movdq* movnt* movlps movlpd movhp* lddqu"))
    return is_data(operands[0]) || is_data(operands[1]) ? WORK_WIDE_MOVE : WORK_PLAIN;
  bool is_broadcast = mnemonic_is(name, "broadcast* pbroadcast* movddup");
  if (bits == 128 &&
      (mnemonic_is(name, "andp* andnp* orp* xorp* pand* por* pxor* blendv* pternlog*") ||
       (is_broadcast && text_contains(operands[0], TEXT("%rip")))))
    return WORK_MAYBE_PACKED;
  return is_broadcast ||
                 mnemonic_is(
                     name,
                     "unpck* punpck* shuf* pshuf* perm* pinsr* pextr* insert* extract* palignr "
                     "movlhps movhlps movs* blendp* pblendw pblendd psrldq pslldq")
             ? WORK_SHUFFLE
             : WORK_ARITHMETIC;
}

void x86_describe(const Assembly *assembly, MachineInstruction *instruction) {
  describe_flow(assembly, instruction);
  if (instruction->flow == FLOW_ON)
    describe_stack(assembly, instruction);
  if (mnemonic_is(assembly->mnemonic, "nop* int3"))
    instruction->work = WORK_PADDING;
  instruction->stores = assembly->count > 1 && is_data(assembly->operands[assembly->count - 1]) &&
                        !mnemonic_is(assembly->mnemonic, "cmp* test*");
  if (text_contains(assembly->all, TEXT("%zmm")))
    instruction->bits = 512;
  else if (text_contains(assembly->all, TEXT("%ymm")))
    instruction->bits = 256;
  else if (text_contains(assembly->all, TEXT("%xmm")))
    instruction->bits = 128;
  if (instruction->bits)
    instruction->work = (uint8_t)vector_work(assembly, instruction->bits);
}
