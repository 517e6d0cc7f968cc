// The instructions that compute a value from their operands alone.
#include "analysis/direct/instructions.h"
#include "analysis/direct/operands.h"

void read_binary(Reader *reader) {
  const IrType *type = take_operand(reader).type;
  take_operand_of(reader, type);
  unsigned opcode = type_check_arithmetic(reader, take(reader), type);
  take_optional(reader, 0); // The flags.
  end_instruction(reader, opcode, type);
}

void read_negation(Reader *reader) {
  const IrType *type = take_operand(reader).type;
  require(reader, take(reader) == 0 && type->scalar->kind == IR_REAL,
          "arithmetic does not suit its type");
  take_optional(reader, 0); // The flags.
  end_instruction(reader, OPCODE_FNeg, type);
}

void read_cast(Reader *reader) {
  Use source = take_operand(reader);
  const IrType *type = take_type(reader);
  unsigned opcode = type_check_cast(reader, take(reader), source.type, type);
  take_optional(reader, 0); // The flags.
  end_instruction(reader, opcode, type);
  if (source.type->kind == IR_POINTER && type->kind == IR_POINTER)
    set_form(reader, FORM_POINTER_CAST, source.number);
}

void read_comparison(Reader *reader) {
  const IrType *type = take_operand(reader).type;
  take_operand_of(reader, type);
  unsigned opcode = type_check_comparison(reader, take(reader), type);
  take_optional(reader, 0); // The flags.
  end_instruction(reader, opcode, type_with_lanes_of(reader, type, reader->boolean_type));
}

void read_select(Reader *reader) {
  const IrType *type = take_operand(reader).type;
  take_operand_of(reader, type);
  const IrType *condition = take_operand(reader).type;
  take_optional(reader, 0); // The flags.
  require(reader,
          condition->scalar == reader->boolean_type && type->kind != IR_TOKEN &&
              (condition->kind != IR_VECTOR || have_same_lanes(condition, type)),
          "a select does not suit its types");
  end_instruction(reader, OPCODE_Select, type);
}

void read_freeze(Reader *reader) {
  end_instruction(reader, OPCODE_Freeze, take_operand(reader).type);
}

static const IrType *take_vector(Reader *reader) {
  const IrType *type = take_operand(reader).type;
  require(reader, type->kind == IR_VECTOR, "an operand is not a vector");
  return type;
}

static void take_lane(Reader *reader) {
  require(reader, take_operand(reader).type->kind == IR_INTEGER, "a lane is not an integer");
}

void read_extract_element(Reader *reader) {
  const IrType *vector = take_vector(reader);
  take_lane(reader);
  end_instruction(reader, OPCODE_ExtractElement, vector->scalar);
}

void read_insert_element(Reader *reader) {
  const IrType *vector = take_vector(reader);
  take_operand_of(reader, vector->scalar);
  take_lane(reader);
  end_instruction(reader, OPCODE_InsertElement, vector);
}

void read_shuffle(Reader *reader) {
  const IrType *vector = take_vector(reader);
  take_operand_of(reader, vector);
  // The mask is a constant in bitcode, but no operand to LLVM.
  const IrValue *mask = value_at(reader, take_value_number(reader));
  require(reader,
          mask->kind == OPERAND_OTHER_CONSTANT && mask->type->class == CLASS_INTEGER_VECTOR &&
              mask->type->scalar->size == 32 && mask->type->variant == vector->variant,
          "a shuffle's mask is not valid");
  end_instruction(reader, OPCODE_ShuffleVector,
                  type_with_lanes_of(reader, mask->type, vector->scalar));
}

static const IrType *take_member(Reader *reader, const IrType *aggregate) {
  do
    aggregate = type_member(reader, aggregate, take(reader));
  while (has_field(reader));
  return aggregate;
}

void read_extract_value(Reader *reader) {
  const IrType *aggregate = take_operand(reader).type;
  end_instruction(reader, OPCODE_ExtractValue, take_member(reader, aggregate));
}

void read_insert_value(Reader *reader) {
  const IrType *aggregate = take_operand(reader).type;
  const IrType *inserted = take_operand(reader).type;
  require(reader, take_member(reader, aggregate) == inserted, "an operand has the wrong type");
  end_instruction(reader, OPCODE_InsertValue, aggregate);
}
