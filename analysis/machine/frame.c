// A function's stack frame, from its prologue. Unwind tables would not do: they stop following the
// stack pointer once there is a frame pointer, and C code need not have any.
#include "analysis/machine/code.h"

// The pushed registers, as x86.c numbers them. Pushing one of the first two only makes room.
enum { FIRST_SAVED_ON_WINDOWS = 2, FIRST_SAVED = 4, WORD_SIZE = 8, PAGE_SIZE = 4096 };

typedef struct {
  const ObjectFile *file;
  int64_t size;
  int64_t loaded_size;
  int64_t limit;
  unsigned saved;  // A bit for each register.
  bool is_probing; // The next branch only closes a loop that touches each page of the frame.
  StackEffect previous;
} Prologue;

// These two give false at the end of the prologue.

static bool take_push(Prologue *prologue, int64_t number) {
  bool is_saved = number >= (prologue->file->is_windows ? FIRST_SAVED_ON_WINDOWS : FIRST_SAVED);
  if (is_saved && !(prologue->saved >> number & 1)) {
    prologue->saved |= 1U << number;
    prologue->size += WORD_SIZE;
    return true;
  }
  if (number >= 0 && number < FIRST_SAVED_ON_WINDOWS &&
      (prologue->size == 0 || prologue->previous != STACK_UNTOUCHED))
    prologue->size += WORD_SIZE;
  return false;
}

static bool take_effect(Prologue *prologue, const MachineInstruction *instruction) {
  bool is_x86 = prologue->file->machine == MACHINE_X86_64;
  int64_t amount = instruction->amount;
  switch (instruction->stack) {
  case STACK_SAVE:
    return take_push(prologue, amount);
  case STACK_GROW:
    prologue->is_probing = prologue->limit >= amount && amount >= PAGE_SIZE;
    prologue->size += prologue->is_probing ? prologue->limit : amount;
    prologue->limit = 0;
    // On x86, any later growth is for the arguments of a call.
    return !is_x86 || amount == PAGE_SIZE;
  case STACK_LOAD_SIZE:
    prologue->loaded_size = amount;
    return true;
  case STACK_GROW_BY_SIZE:
    prologue->size += prologue->loaded_size;
    prologue->loaded_size = 0;
    return !is_x86;
  case STACK_SET_LIMIT:
    prologue->limit = amount;
    return true;
  case STACK_ALIGN:
    prologue->size += prologue->limit;
    return false;
  default:
    return instruction->stack != STACK_SHRINK;
  }
}

int64_t code_frame_size(const Code *code, const ObjectFile *file) {
  Prologue prologue = {.file = file};
  const MachineInstruction *all = code->instructions.items;
  for (size_t i = 0; i < code->instructions.count && take_effect(&prologue, &all[i]); i++) {
    prologue.previous = all[i].stack;
    // Windows and older Rust call a function to probe a large frame, and then grow the stack.
    bool calls_probe = i + 1 < code->instructions.count && all[i + 1].stack == STACK_GROW_BY_SIZE;
    // A function may test for its quick cases before it has a frame.
    if (all[i].flow == FLOW_ON || prologue.size == 0 || (all[i].flow == FLOW_CALL && calls_probe))
      continue;
    if (!prologue.is_probing)
      break;
    prologue.is_probing = false;
  }
  return prologue.size;
}
