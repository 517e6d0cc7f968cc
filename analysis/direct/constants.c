// Reads the records of constants. settling.c makes sense of the compound ones.
#include "analysis/direct/constants.h"

#include "analysis/direct/types.h"

enum { GEP_INBOUNDS = 1, GEP_NO_SIGNED_WRAP = 2 };

static OperandKind literal_kind(const IrType *type) {
  if (type->kind == IR_INTEGER)
    return OPERAND_INTEGER;
  return type->kind == IR_REAL ? OPERAND_REAL : OPERAND_OTHER_CONSTANT;
}

static void set_number(IrValue *value, uint64_t number) {
  if (value->type->scalar->kind != IR_INTEGER)
    return;
  value->form = FORM_NUMBER;
  value->link = (uint32_t)smaller(number, UINT32_MAX);
}

static void read_data(Reader *reader, IrValue *value) {
  const uint64_t *elements = reader->field;
  size_t count = fields_left(reader);
  const IrType *type = value->type;
  if (!require(reader,
               (type->kind == IR_ARRAY || type->kind == IR_VECTOR) && count > 0 &&
                   type->size == count + (reader->code == CONSTANT_C_STRING),
               "a constant's elements do not suit its type"))
    return;
  IrKind element = type->members[0]->kind;
  require(reader, element == IR_INTEGER || element == IR_REAL, "a constant's data is not numbers");
  // LLVM cuts an element to its width, and so may find two constants equal that differ here.
  uint64_t all_bits = 0;
  for (size_t index = 0; index < count; index++)
    all_bits |= elements[index];
  uint64_t width = type->members[0]->size;
  require(reader, width >= 64 || all_bits >> width == 0, "a constant's element is too wide");
  if (type->kind == IR_VECTOR && !memcmp(elements, elements + 1, (count - 1) * sizeof(uint64_t)))
    set_number(value, elements[0]);
}

static void read_assembly(Reader *reader, IrValue *value) {
  value->kind = OPERAND_ASSEMBLY;
  require(reader, value->type->kind == IR_POINTER && take_type(reader)->kind == IR_FUNCTION,
          "inline assembly has no function's type");
  take(reader); // The flags.
  for (uint64_t text = take(reader); text > 0 && is_sure(reader); text--)
    take(reader);
  for (uint64_t constraints = take(reader); constraints > 0 && is_sure(reader); constraints--)
    if (take(reader) == '!')
      value->form = FORM_ASSEMBLY_WITH_LABELS;
}

// Gives false if the record is not a literal's.
static bool read_literal(Reader *reader, IrValue *value) {
  IrKind scalar = value->type->scalar->kind;
  value->kind = literal_kind(value->type);
  switch (reader->code) {
  case CONSTANT_UNDEF:
  case CONSTANT_POISON:
    value->kind = OPERAND_OTHER_CONSTANT;
    value->form = FORM_UNDEFINED;
    return require(reader, !has_field(reader), "a constant's record is too long");
  case CONSTANT_NULL:
    set_number(value, 0);
    return require(reader, !has_field(reader), "a constant's record is too long");
  case CONSTANT_INTEGER: {
    uint64_t signed_last = take(reader);
    set_number(value, signed_last & 1 ? UINT64_MAX : signed_last >> 1);
    return require(reader, scalar == IR_INTEGER, "an integer has another type");
  }
  case CONSTANT_WIDE_INTEGER:
    return require(reader,
                   scalar == IR_INTEGER && value->type->scalar->size > 64 && has_field(reader),
                   "an integer has another type");
  case CONSTANT_REAL:
    return require(
        reader, scalar == IR_REAL && fields_left(reader) == 1U + (value->type->scalar->size > 64),
        "a real number has another type");
  case CONSTANT_STRING:
  case CONSTANT_C_STRING:
  case CONSTANT_DATA:
    read_data(reader, value);
    return true;
  case CONSTANT_ASSEMBLY:
    read_assembly(reader, value);
    return true;
  default:
    return false;
  }
}

static void take_operand(Reader *reader, Compound *compound) {
  uint32_t number = take_32(reader);
  if (ARRAY_PUSH(&reader->compound_operands, number, reader->error))
    compound->operand_count++;
}

// LLVM goes by the type that the value turns out to have, and not by the one in the record.
static void take_typed_operand(Reader *reader, Compound *compound) {
  take_type(reader);
  take_operand(reader, compound);
}

// Four generations of record all become CONSTANT_GEP, or CONSTANT_RANGED_GEP if LLVM keeps a range.
static void read_gep(Reader *reader, Compound *compound, uint64_t *identity) {
  uint32_t code = compound->code;
  compound->source = take_type(reader);
  uint64_t flags = code == CONSTANT_OLD_INBOUNDS_GEP;
  if (code == CONSTANT_GEP)
    flags = take(reader) & GEP_INBOUNDS; // The rest is an index for `inrange`, which LLVM drops.
  else if (code == CONSTANT_RANGED_GEP || code == CONSTANT_FLAGGED_GEP)
    flags = take(reader);
  if (flags & GEP_INBOUNDS)
    flags |= GEP_NO_SIGNED_WRAP;
  *identity = mix(compound->source->identity, flags);
  if (code == CONSTANT_RANGED_GEP) {
    require(reader, take(reader) <= 64, "a range is wider than an address");
    *identity = mix(*identity, take(reader));
    *identity = mix(*identity, take(reader));
  } else {
    compound->code = CONSTANT_GEP;
  }
  do
    take_typed_operand(reader, compound);
  while (has_field(reader));
}

// Leaves in `identity` whatever tells it from others, besides its code, type and operands.
static void read_operands(Reader *reader, Compound *compound, uint64_t *identity) {
  switch (compound->code) {
  case CONSTANT_OLD_GEP:
  case CONSTANT_OLD_INBOUNDS_GEP:
  case CONSTANT_GEP:
  case CONSTANT_RANGED_GEP:
  case CONSTANT_FLAGGED_GEP:
    read_gep(reader, compound, identity);
    return;
  case CONSTANT_CAST:
    *identity = compound->operation = take_32(reader);
    take_typed_operand(reader, compound);
    return;
  case CONSTANT_BINARY:
    compound->operation = take_32(reader);
    take_operand(reader, compound);
    take_operand(reader, compound);
    *identity = mix(compound->operation, take_optional(reader, 0));
    return;
  case CONSTANT_COMPARISON:
    take_typed_operand(reader, compound);
    take_operand(reader, compound);
    compound->operation = take_32(reader);
    return;
  case CONSTANT_INSERT_ELEMENT:
    take_operand(reader, compound);
    take_operand(reader, compound);
    take_typed_operand(reader, compound);
    return;
  case CONSTANT_BLOCK_ADDRESS:
    take_typed_operand(reader, compound);
    *identity = take(reader);
    return;
  case CONSTANT_DSO_LOCAL_EQUIVALENT:
  case CONSTANT_NO_CFI:
    take_typed_operand(reader, compound);
    return;
  case CONSTANT_AGGREGATE:
  case CONSTANT_SELECT:
  case CONSTANT_SHUFFLE:
  case CONSTANT_SIGNED_POINTER:
  case CONSTANT_SIGNED_POINTER_2:
    do
      take_operand(reader, compound);
    while (has_field(reader));
    return;
  default:
    doubt(reader, "a constant is unknown");
  }
}

static void read_constant(Reader *reader, const IrType *type) {
  const uint64_t *fields = reader->field;
  size_t count = fields_left(reader);
  IrValue value = {.type = type};
  if (read_literal(reader, &value)) {
    value.identity = XXH3_64bits_withSeed(fields, count * sizeof(uint64_t),
                                          type->identity + ((uint64_t)reader->code << 32));
    add_value(reader, value);
    return;
  }
  Compound compound = {.code = reader->code,
                       .first_operand = (uint32_t)reader->compound_operands.count};
  read_operands(reader, &compound, &value.identity);
  require(reader, fields_left(reader) == 0 && reader->compound_operands.count < UINT32_MAX,
          "a constant's record is too long");
  value.kind = OPERAND_OTHER_CONSTANT;
  value.form = FORM_COMPOUND;
  value.link = (uint32_t)reader->compounds.count;
  if (ARRAY_PUSH(&reader->compounds, compound, reader->error))
    add_value(reader, value);
}

void constants_read(Reader *reader) {
  size_t first = reader->values.count;
  const IrType *type = reader->default_constant_type;
  while (next_record(reader)) {
    if (reader->code == CONSTANT_SET_TYPE)
      type = take_type(reader);
    else if (require(reader, type_has_values(type), "a constant has a type with no values"))
      read_constant(reader, type);
  }
  constants_settle(reader, first);
}
