// What one machine instruction does, as far as the counts need to know.
#pragma once

#include "analysis/base/arena.h"
#include "analysis/machine/object_file.h"

typedef enum {
  FLOW_ON,
  FLOW_BRANCH, // It goes on, or to its target.
  FLOW_JUMP,   // Without a target, it goes through a register or a table.
  FLOW_CALL,
  FLOW_END, // A return or a trap.
} Flow;

typedef enum {
  WORK_PLAIN,
  WORK_PADDING,
  WORK_UNKNOWN,     // The bytes are no instruction.
  WORK_SCALAR_REAL, // Floating point on one element.
  WORK_WIDE_MOVE, // A whole vector register to or from memory, other than the stack or a constant.
  // Scalar code uses these too, as for fabs and copysign, so the code around one decides.
  WORK_MAYBE_PACKED,
  WORK_SHUFFLE,    // Packed: it only rearranges elements.
  WORK_ARITHMETIC, // Packed.
} Work;

typedef enum {
  STACK_UNTOUCHED,
  STACK_SAVE, // x86 pushes the register whose number is `amount`.
  STACK_GROW,
  STACK_SHRINK,
  STACK_SET_FRAME_POINTER,
  STACK_LOAD_SIZE, // It puts `amount` in the register that a large frame's size goes through.
  STACK_GROW_BY_SIZE,
  STACK_SET_LIMIT, // It points a register `amount` below the stack, to probe down to or to align.
  STACK_ALIGN,
} StackEffect;

typedef enum { TARGET_NONE, TARGET_CODE, TARGET_SLOT } TargetKind;

typedef struct {
  int64_t amount;  // The distance from its start to its target, or else that of `stack`.
  uint32_t offset; // Within its function.
  uint16_t form;   // A hash of its mnemonic and the kinds of its operands.
  uint16_t bits;   // Of its widest vector register.
  uint8_t size;
  uint8_t flow;   // A Flow.
  uint8_t work;   // A Work.
  uint8_t stack;  // A StackEffect.
  uint8_t target; // A TargetKind. A slot is memory that holds the address.
  bool stores;    // To memory other than the stack.
} MachineInstruction;

enum { MOST_OPERANDS = 8 };

// An instruction as LLVM prints it.
typedef struct {
  Text mnemonic;
  Text all;                     // All of its operands.
  Text operands[MOST_OPERANDS]; // The same, cut at the commas that are outside brackets.
  size_t count;
} Assembly;

// These fill in all but the size, which they are given, the offset and the form.
void x86_describe(const Assembly *assembly, MachineInstruction *instruction);
void aarch64_describe(const Assembly *assembly, MachineInstruction *instruction);

// For those two. `words` are separated by spaces, and one that ends in * stands for any ending.
bool mnemonic_is(Text mnemonic, const char *words);
// The number that the operand starts with, after any $ or #.
int64_t operand_number(Text operand);

typedef struct Disassembler Disassembler;

// `*disassembler` is NULL if LLVM has none for the file's machine.
MUST_CHECK bool disassembler_open(const ObjectFile *file, Arena *arena, Disassembler **disassembler,
                                  Error *error);
// `size` is at least 1, and so is that of the instruction.
MachineInstruction disassembler_decode(Disassembler *disassembler, const uint8_t *bytes,
                                       size_t size);
