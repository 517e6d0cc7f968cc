// LLVM's C API gives an instruction only as text, which is slow to print and to read. Code repeats
// itself, so each distinct sequence of bytes is described once and then remembered.
#include "analysis/machine/instruction.h"

#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { LONGEST_INSTRUCTION = 15, REMEMBERED_COUNT = 1 << 17, DISPLACEMENT_SIZE = 4 };

static const uint8_t x86_prefixes[] = {0xF0, 0xF2, 0xF3, 0x66, 0x67, 0x2E, 0x3E, 0x64, 0x65, 0x48};

typedef struct {
  uint8_t bytes[LONGEST_INSTRUCTION + 1];
  MachineInstruction instruction;
} Remembered;

struct Disassembler {
  LLVMDisasmContextRef llvm;
  Machine machine;
  Remembered *remembered;
  // For each two first bytes, a bit for each size of a remembered instruction that starts so. No
  // instruction is the start of another, so whichever size finds one is right.
  uint16_t sizes[UINT16_MAX + 1];
};

bool mnemonic_is(Text mnemonic, const char *words) {
  Text rest = text_of(words);
  for (Text word; text_next(&rest, ' ', &word);)
    if (text_ends_with(word, TEXT("*"))
            ? text_starts_with(mnemonic, text_slice(word, 0, word.size - 1))
            : text_equal(mnemonic, word))
      return true;
  return false;
}

// The operand lies within LLVM's string, whose NUL ends the number at the latest.
int64_t operand_number(Text operand) {
  return operand.size ? strtoll(operand.data + strspn(operand.data, "$#*"), NULL, 0) : 0;
}

static Assembly parse_assembly(const char *printed, Machine machine) {
  Text rest = text_trim(text_of(printed));
  const char *comment = strstr(rest.data, machine == MACHINE_X86_64 ? "#" : "//");
  if (comment)
    rest.size = (size_t)(comment - rest.data);
  Assembly assembly = {0};
  do {
    assembly.mnemonic = text_slice(rest, 0, strcspn(rest.data, " \t"));
    rest = text_trim(text_from(rest, assembly.mnemonic.size));
  } while (rest.size && mnemonic_is(assembly.mnemonic, "rep* notrack lock addr32 data16 bnd {*"));
  assembly.all = rest;
  for (size_t i = 0, start = 0, depth = 0; rest.size && i <= rest.size; i++) {
    bool is_end = i == rest.size;
    depth += !is_end && strchr("([{", rest.data[i]);
    depth -= !is_end && strchr(")]}", rest.data[i]);
    if ((is_end || (rest.data[i] == ',' && depth == 0)) && assembly.count < MOST_OPERANDS) {
      assembly.operands[assembly.count++] = text_trim(text_slice(rest, start, i));
      start = i + 1;
    }
  }
  return assembly;
}

// It leaves out which registers and addresses are used, since those change with the code around.
static uint16_t form_of(const Assembly *assembly) {
  uint64_t hash = XXH3_64bits(assembly->mnemonic.data, assembly->mnemonic.size);
  for (size_t i = 0; i < assembly->count; i++) {
    Text operand = assembly->operands[i];
    bool repeats = i > 0 && text_equal(operand, assembly->operands[i - 1]);
    bool is_memory = text_contains(operand, TEXT("(")) || text_contains(operand, TEXT("["));
    hash = hash * 5 + (repeats ? 1 : 0) + (is_memory ? 2 : 0);
  }
  return (uint16_t)hash;
}

static MachineInstruction ask_llvm(const Disassembler *disassembler, const uint8_t *bytes,
                                   size_t size) {
  char printed[256];
  size =
      LLVMDisasmInstruction(disassembler->llvm, (uint8_t *)bytes, size, 0, printed, sizeof printed);
  if (size == 0 || size > LONGEST_INSTRUCTION)
    return (MachineInstruction){.size = disassembler->machine == MACHINE_AARCH64 ? 4 : 1,
                                .work = WORK_UNKNOWN};
  Assembly assembly = parse_assembly(printed, disassembler->machine);
  MachineInstruction instruction = {.size = (uint8_t)size, .form = form_of(&assembly)};
  if (disassembler->machine == MACHINE_X86_64)
    x86_describe(&assembly, &instruction);
  else if (disassembler->machine == MACHINE_AARCH64)
    aarch64_describe(&assembly, &instruction);
  return instruction;
}

static Remembered *slot_of(const Disassembler *disassembler, const uint8_t *bytes, size_t size) {
  return &disassembler->remembered[XXH3_64bits(bytes, size) % REMEMBERED_COUNT];
}

static MachineInstruction recall(Disassembler *disassembler, const uint8_t *bytes, size_t size) {
  uint16_t *sizes = &disassembler->sizes[bytes[0] | (size > 1 ? bytes[1] << 8 : 0)];
  for (unsigned left = *sizes; left; left &= left - 1) {
    size_t guess = (size_t)__builtin_ctz(left);
    const Remembered *known = guess <= size ? slot_of(disassembler, bytes, guess) : NULL;
    if (known && known->instruction.size == guess && memcmp(known->bytes, bytes, guess) == 0)
      return known->instruction;
  }
  MachineInstruction instruction = ask_llvm(disassembler, bytes, size);
  // LLVM gives some x86 prefixes as instructions of their own, depending on what follows them.
  bool is_prefix = disassembler->machine == MACHINE_X86_64 &&
                   memchr(x86_prefixes, bytes[instruction.size - 1], sizeof x86_prefixes) &&
                   memchr(x86_prefixes, bytes[0], sizeof x86_prefixes);
  if (instruction.work != WORK_UNKNOWN && !is_prefix) {
    Remembered *slot = slot_of(disassembler, bytes, instruction.size);
    memcpy(slot->bytes, bytes, instruction.size);
    slot->instruction = instruction;
    *sizes |= (uint16_t)(1U << instruction.size);
  }
  return instruction;
}

// The common x86 instructions that end in a 32-bit distance would hardly ever repeat. For those
// this gives the number of bytes before it, and otherwise 0.
static size_t size_before_distance(const uint8_t *bytes) {
  if (bytes[0] == 0xE8 || bytes[0] == 0xE9)
    return 1;
  if (bytes[0] == 0x0F && (bytes[1] & 0xF0) == 0x80)
    return 2;
  size_t opcode = (bytes[0] & 0xF0) == 0x40;
  bool is_common = bytes[opcode] == 0x8D || bytes[opcode] == 0x8B || bytes[opcode] == 0xFF;
  return is_common && (bytes[opcode + 1] & 0xC7) == 0x05 ? opcode + 2 : 0;
}

MachineInstruction disassembler_decode(Disassembler *disassembler, const uint8_t *bytes,
                                       size_t size) {
  uint8_t general[LONGEST_INSTRUCTION] = {0};
  size_t start = disassembler->machine == MACHINE_X86_64 && size >= sizeof general
                     ? size_before_distance(bytes)
                     : 0;
  if (start == 0)
    return recall(disassembler, bytes, size);
  memcpy(general, bytes, start);
  MachineInstruction instruction = recall(disassembler, general, start + DISPLACEMENT_SIZE);
  int32_t distance = 0;
  memcpy(&distance, bytes + start, sizeof distance);
  if (instruction.target != TARGET_NONE)
    instruction.amount += distance;
  return instruction;
}

static void disassembler_free(void *resource) {
  Disassembler *disassembler = resource;
  if (disassembler->llvm)
    LLVMDisasmDispose(disassembler->llvm);
  free(disassembler->remembered);
  free(disassembler);
}

static Disassembler *disassembler_new(Machine machine, const char *triple, const char *features,
                                      Error *error) {
  LLVMInitializeAllTargetInfos();
  LLVMInitializeAllTargetMCs();
  LLVMInitializeAllDisassemblers();
  Disassembler *made = calloc(1, sizeof *made);
  if (!made || !(made->remembered = calloc(REMEMBERED_COUNT, sizeof(Remembered)))) {
    free(made);
    FAIL_MEMORY(error);
    return NULL;
  }
  made->machine = machine;
  made->llvm = LLVMCreateDisasmCPUFeatures(triple, "", features, NULL, 0, NULL, NULL);
  return made;
}

bool disassembler_open(const ObjectFile *file, Arena *arena, Disassembler **disassembler,
                       Error *error) {
  // These last as long as the worker, so that each file gains from those before it. One triple
  // serves every format, since Apple's would print another syntax.
  static Disassembler *lasting[MACHINE_OTHER];
  static const char *const targets[MACHINE_OTHER][2] = {{"x86_64-linux", ""},
                                                        {"aarch64-linux", "+all"}};
  Machine machine = file->machine;
  Disassembler *opened = NULL;
  if (machine != MACHINE_OTHER) {
    if (!lasting[machine])
      lasting[machine] = disassembler_new(machine, targets[machine][0], targets[machine][1], error);
    if (!(opened = lasting[machine]))
      return false;
  } else if (file->triple &&
             (!(opened = disassembler_new(machine, file->triple, file->features, error)) ||
              !arena_adopt(arena, opened, disassembler_free, error))) {
    return false;
  }
  *disassembler = opened && opened->llvm ? opened : NULL;
  return true;
}
