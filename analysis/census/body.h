// A function as the counting rules see it. Two readers fill it in: analysis/ir/llvm_census.c from
// LLVM's module, and analysis/direct/ from the bitstream.
#pragma once

#include "analysis/census/dominators.h"
#include "analysis/census/opcodes.h"

typedef enum {
  OPERAND_INSTRUCTION,
  OPERAND_ARGUMENT,
  OPERAND_BLOCK,
  OPERAND_METADATA,
  OPERAND_ASSEMBLY,
  // The constants come last.
  OPERAND_GLOBAL,
  OPERAND_INTEGER,
  OPERAND_REAL,
  OPERAND_OTHER_CONSTANT,
} OperandKind;

// As much of a type as any rule asks about.
typedef enum {
  CLASS_OTHER,
  CLASS_INTEGER,
  CLASS_FLOAT, // The 32-bit type alone.
  CLASS_OTHER_REAL,
  CLASS_POINTER,
  CLASS_INTEGER_VECTOR,
  CLASS_REAL_VECTOR,
  CLASS_POINTER_VECTOR,
} TypeClass;

// A function, variable, alias or ifunc. All but the name is for functions only.
typedef struct {
  Text name; // Empty if it has none.
  bool has_body;
  bool is_visible; // To other modules.
  // The operands that name it. A constant counts once, however many places hold it.
  uint32_t references;
  // Those of them that are in its own body, personality, prefix and prologue.
  uint32_t self_references;
} Symbol;

typedef struct {
  uint16_t kind; // An OperandKind.
  uint16_t type; // A TypeClass.
} Operand;

// Its operands are those that LLVM counts. A call's operands end with the callee and then the
// arguments; any others may come in any order.
typedef struct {
  uint32_t first_operand;
  uint32_t operand_count;
  uint8_t opcode;
  uint8_t result; // A TypeClass.

  // The rest is for call, invoke and callbr.
  bool calls_as_declared; // The callee is a function, and has the type that the call gives it.
  uint32_t argument_count;
  const Symbol *callee; // NULL unless it is a global.
} Instruction;

// One Body serves all the functions of a module in turn, so it grows to the size of the largest.
typedef struct {
  const Symbol *function;
  ARRAY(Instruction) instructions; // In layout order. Each terminator ends a block of `graph`.
  ARRAY(Operand) operands;
  FlowGraph graph;
  Dominators dominators; // Found by body_finish.
  Arena arena;           // Holds the dominators.
} Body;

void body_free(Body *body);
// Empties it for another function.
MUST_CHECK bool body_start(Body *body, const Symbol *function, Error *error);
// Call it after the last block.
MUST_CHECK bool body_finish(Body *body, Error *error);

static inline bool operand_is_constant(OperandKind kind) {
  return kind >= OPERAND_GLOBAL;
}

static inline bool is_intrinsic_name(Text name) {
  return text_starts_with(name, TEXT("llvm."));
}

// The class of a vector of such elements.
static inline TypeClass vector_class(TypeClass element) {
  if (element == CLASS_FLOAT || element == CLASS_OTHER_REAL)
    return CLASS_REAL_VECTOR;
  if (element == CLASS_INTEGER)
    return CLASS_INTEGER_VECTOR;
  return element == CLASS_POINTER ? CLASS_POINTER_VECTOR : CLASS_OTHER;
}
