// The instructions of one function, and the blocks and loops that its branches make of them.
#pragma once

#include "analysis/census/loops.h"
#include "analysis/machine/instruction.h"

// What some instructions do.
typedef struct {
  int64_t instructions;
  int64_t packed;
  int64_t arithmetic; // Those of `packed` that are no shuffle and no move.
  int64_t wide_moves;
  int64_t scalar_reals;
  int64_t calls;
  int64_t stores;
  int64_t bits;   // Of the widest packed one.
  uint64_t shape; // A hash of the instructions' forms, in any order.
} Mix;

void mix_add(Mix *sum, const Mix *part);

typedef struct {
  uint32_t first; // Its instructions are those from `first` up to `end`.
  uint32_t end;
  Mix mix;
  uint32_t loop; // The number of the innermost loop that holds it, plus 1; or 0.
} CodeBlock;

typedef struct {
  uint32_t header; // A block.
  uint32_t latch;  // The last block that leads back to the header.
  bool is_innermost;
  Mix mix; // Without the loops inside it.
} CodeLoop;

// One of these serves all the functions of a file in turn.
typedef struct {
  ARRAY(MachineInstruction) instructions;
  uint64_t size; // Without the padding that follows.
  uint64_t unknown_bytes;
  // The rest are set only for x86-64 and AArch64.
  ARRAY(CodeBlock) blocks; // Block 0 is empty, and leads to the entry.
  ARRAY(CodeLoop) loops;
  Mix mix;
  FlowGraph graph;
} Code;

void code_free(Code *code);
MUST_CHECK bool code_read(Code *code, Disassembler *disassembler, const ObjectFile *file,
                          const ObjectFunction *function, Error *error);

// The bytes of stack that the prologue takes, without x86's return address.
int64_t code_frame_size(const Code *code, const ObjectFile *file);
// The function that a call, or a jump out of the function, leads to. No name if that is unknown.
ObjectName code_callee(const ObjectFile *file, const ObjectFunction *function,
                       const MachineInstruction *instruction);
