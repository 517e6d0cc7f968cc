// Reads the operands of an instruction, and adds the instruction to the body.
//
// A record names a value by how far it lies behind the number that the next value will have. Where
// that leads forward and the context does not give the type, the type follows in the next field.
#pragma once

#include "analysis/direct/references.h"
#include "analysis/direct/types.h"

// An operand that has been read. It fits in two registers.
typedef struct {
  const IrType *type;
  uint32_t number;
} Use;

// The value of a forward reference is not known yet, so it is `invalid_value`.
static inline const IrValue *value_of(const Reader *reader, Use use) {
  return use.number < reader->values.count ? &reader->values.items[use.number] : &invalid_value;
}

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
  return ((value->block == block) | (value->block == 0)) & (value->form != FORM_INVOKE);
}

// Does what is needed for a constant that holds a function or is expanded, and for assembly.
void note_unusual_operand(Reader *reader, uint32_t number);

// Adds an operand other than a callee.
static ALWAYS_INLINE Use add_use(Reader *reader, Use use) {
  const IrValue *value = value_of(reader, use);
  add_operand(reader, value->kind, use.type->class);
  if (value->names_function | (value->form == FORM_EXPANDED) | (value->kind == OPERAND_ASSEMBLY))
    note_unusual_operand(reader, use.number);
  return use;
}

Use find_later_value(Reader *reader, uint32_t number, const IrType *type);

// Checks an operand, and does not add it. `type` is NULL where the record has it.
static ALWAYS_INLINE Use find_value(Reader *reader, uint32_t number, const IrType *type) {
  if (number >= reader->values.count)
    return find_later_value(reader, number, type);
  const IrValue *value = &reader->values.items[number];
  require(reader, !type || type == value->type, "an operand has the wrong type");
  if (!plainly_dominates(value, reader->block))
    check_later(reader, (LateUse){value->type, number, reader->block, 0});
  return (Use){value->type, number};
}

static inline uint32_t take_value_number(Reader *reader) {
  return (uint32_t)reader->values.count - take_32(reader);
}

static ALWAYS_INLINE Use take_operand_of(Reader *reader, const IrType *type) {
  return add_use(reader, find_value(reader, take_value_number(reader), type));
}

static ALWAYS_INLINE Use take_operand(Reader *reader) {
  return take_operand_of(reader, NULL);
}

// It takes the operands from `first_operand` up to `end`.
static inline Instruction *add_instruction(Reader *reader, unsigned opcode, const IrType *type,
                                           size_t first_operand, size_t end) {
  Body *body = &reader->body;
  if (!ARRAY_RESERVE(&body->instructions, body->instructions.count + 1, reader->error))
    return NULL;
  Instruction *instruction = &body->instructions.items[body->instructions.count++];
  *instruction = (Instruction){.first_operand = (uint32_t)first_operand,
                               .operand_count = (uint32_t)(end - first_operand),
                               .opcode = (uint8_t)opcode,
                               .result = (uint8_t)type->class};
  return instruction;
}

// Adds the instruction that the record has described, and gives it the next value's number unless
// its type is void. Gives the instruction, or NULL after a doubt.
Instruction *end_instruction(Reader *reader, unsigned opcode, const IrType *type);

// Says more of the value that end_instruction has just added.
static inline void set_form(Reader *reader, Form form, uint32_t link) {
  if (!is_sure(reader))
    return;
  IrValue *value = &reader->values.items[reader->values.count - 1];
  value->form = (uint16_t)form;
  value->link = link;
}
