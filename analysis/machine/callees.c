// Names the function that a call leads to: by its relocation, its address, or the linker's stub.
#include "analysis/machine/code.h"

enum { STUB_SIZE = 16, SLOT_SIZE = 8 };

static uint32_t word_at(const uint8_t *bytes) {
  uint32_t word = 0;
  memcpy(&word, bytes, sizeof word);
  return word;
}

// A stub is "jmp *SLOT(%rip)", perhaps after an endbr64 and a prefix. It gives 0 for other code.
static uint64_t x86_stub_slot(const uint8_t *stub, uint64_t address) {
  enum { LATEST_JUMP = 5, JUMP_SIZE = 6 };
  for (size_t at = 0; at <= LATEST_JUMP; at++)
    if (stub[at] == 0xFF && stub[at + 1] == 0x25)
      return address + at + JUMP_SIZE + (uint64_t)(int32_t)word_at(stub + at + 2);
  return 0;
}

// A stub starts with "adrp x16, PAGE; ldr x17, [x16, OFFSET]".
static uint64_t aarch64_stub_slot(const uint8_t *stub, uint64_t address) {
  uint32_t page = word_at(stub);
  uint32_t load = word_at(stub + 4);
  if ((page & 0x9F00001F) != 0x90000010 || (load & 0xFFC003FF) != 0xF9400211)
    return 0;
  uint64_t pages = (page >> 5 & 0x7FFFF) << 2 | (page >> 29 & 3);
  pages -= (pages & 0x100000) << 1; // The 21 bits have a sign.
  return ((address >> 12) + pages) * 4096 + (uint64_t)(load >> 10 & 0xFFF) * SLOT_SIZE;
}

ObjectName code_callee(const ObjectFile *file, const ObjectFunction *function,
                       const MachineInstruction *instruction) {
  ObjectName name = {0};
  CodeAddress address = {function->address.section, function->address.offset + instruction->offset};
  if (instruction->target == TARGET_NONE ||
      (!file->is_linked && object_file_relocation(file, address, instruction->size, &name)))
    return name;
  address.offset += (uint64_t)instruction->amount;
  if (instruction->target == TARGET_CODE) {
    if (instruction->flow != FLOW_CALL &&
        address.offset - function->address.offset < function->size)
      return name;
    const ObjectFunction *callee = object_file_function_at(file, address);
    const uint8_t *stub = object_file_code_at(file, address.offset, STUB_SIZE);
    if (callee || !stub)
      return callee ? callee->name : name;
    address.offset =
        (file->machine == MACHINE_X86_64 ? x86_stub_slot : aarch64_stub_slot)(stub, address.offset);
  }
  if (file->is_linked)
    (void)object_file_relocation(file, address, SLOT_SIZE, &name);
  return name;
}
