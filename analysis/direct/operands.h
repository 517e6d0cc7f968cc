// Reads the operands of an instruction, and adds the instruction to the body.
//
// A record names a value by how far it lies behind the number that the next value will have. Where
// that leads forward and the context does not give the type, the type follows in the next field.
#pragma once

#include "analysis/direct/references.h"
#include "analysis/direct/types.h"

// What an instruction's record may go on to ask of an operand. The value of a forward reference is
// not known yet, so it is `invalid_value` there.
typedef struct {
  const IrType *type;
  const IrValue *value;
  uint32_t number;
} Use;

// The loop over the records has made room for an operand for each field.
static inline void add_operand(Reader *reader, OperandKind kind, TypeClass type) {
  Body *body = &reader->body;
  if (require(reader, body->operands.count < body->operands.capacity, "a record is too short"))
    body->operands.items[body->operands.count++] = (Operand){kind, type};
}

static inline void check_later(Reader *reader, LateUse use) {
  (void)ARRAY_PUSH(&reader->late_uses, use, reader->error);
}

// Whether the value dominates every instruction that comes after it and is in `block`.
static inline bool plainly_dominates(const IrValue *value, uint32_t block) {
  return (value->block == block || value->block == 0) && value->form != FORM_INVOKE;
}

// Adds an operand whose value is known, other than a callee.
static inline void add_known_operand(Reader *reader, const IrValue *value) {
  add_operand(reader, value->kind, value->type->class);
  require(reader, value->kind != OPERAND_ASSEMBLY, "inline assembly is used, and not called");
  if (value->names_function)
    references_add(reader, value);
}

// `type` is NULL where the record has it.
static inline Use find_value(Reader *reader, uint32_t number, const IrType *type) {
  if (number >= reader->values.count) {
    type = type ? type : take_type(reader);
    check_later(reader, (LateUse){type, number, reader->block, 0});
    return (Use){type, &invalid_value, number};
  }
  const IrValue *value = &reader->values.items[number];
  require(reader, !type || type == value->type, "an operand has the wrong type");
  if (!plainly_dominates(value, reader->block))
    check_later(reader, (LateUse){value->type, number, reader->block, 0});
  return (Use){value->type, value, number};
}

static inline uint32_t take_value_number(Reader *reader) {
  return (uint32_t)reader->values.count - take_32(reader);
}

static inline Use add_use(Reader *reader, Use use) {
  if (use.value == &invalid_value)
    add_operand(reader, OPERAND_INSTRUCTION, use.type->class);
  else
    add_known_operand(reader, use.value);
  return use;
}

static inline Use take_operand_of(Reader *reader, const IrType *type) {
  return add_use(reader, find_value(reader, take_value_number(reader), type));
}

static inline Use take_operand(Reader *reader) {
  return take_operand_of(reader, NULL);
}

// Adds an edge from the current block, with its operand.
void take_successor(Reader *reader);

// Adds the instruction that the record has described, and gives it the next value's number unless
// its type is void. The value is an ordinary one, or has the form and link of `model`.
void end_instruction_as(Reader *reader, unsigned opcode, IrValue model);

static inline void end_instruction(Reader *reader, unsigned opcode, const IrType *type) {
  end_instruction_as(reader, opcode, (IrValue){.type = type});
}
