// A constant can name one that comes later in its block. So a compound constant is first read as it
// stands, and is settled (checked, folded and identified) when the block has ended.
//
// The producer has folded all that it could. What is left for LLVM's reader to fold comes of
// making typed pointers opaque: a bitcast between pointers, and a getelementptr whose indices are
// all zero. Any other expression that it might fold, or turn into instructions, is a doubt.
#include "analysis/direct/constants.h"

#include "analysis/direct/linked_llvm.h"
#include "analysis/direct/types.h"

#include <xxhash.h>

enum {
  CONSTANT_SET_TYPE = 1,
  CONSTANT_NULL = 2,
  CONSTANT_UNDEF = 3,
  CONSTANT_INTEGER = 4,
  CONSTANT_WIDE_INTEGER = 5,
  CONSTANT_REAL = 6,
  CONSTANT_AGGREGATE = 7,
  CONSTANT_STRING = 8,
  CONSTANT_C_STRING = 9,
  CONSTANT_BINARY = 10,
  CONSTANT_CAST = 11,
  CONSTANT_OLD_GEP = 12,
  CONSTANT_INSERT_ELEMENT = 15,
  CONSTANT_SHUFFLE = 16,
  CONSTANT_OLD_INBOUNDS_GEP = 20,
  CONSTANT_BLOCK_ADDRESS = 21,
  CONSTANT_DATA = 22,
  CONSTANT_GEP = 24,
  CONSTANT_POISON = 26,
  CONSTANT_DSO_LOCAL_EQUIVALENT = 27,
  CONSTANT_NO_CFI = 29,
  CONSTANT_ASSEMBLY = 30,
  CONSTANT_RANGED_GEP = 31,
  CONSTANT_FLAGGED_GEP = 32,
  CONSTANT_SIGNED_POINTER = 33,
  CONSTANT_SIGNED_POINTER_2 = 34,
};

enum { BINARY_ADD = 0, BINARY_SUB = 1, BINARY_XOR = 12 };
enum { GEP_INBOUNDS = 1, GEP_NO_SIGNED_WRAP = 2 };

static uint64_t mix(uint64_t identity, uint64_t word) {
  return XXH3_64bits_withSeed(&word, sizeof word, identity);
}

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
  const BitstreamRecord *record = &reader->record;
  const IrType *type = value->type;
  if (!require(reader,
               (type->kind == IR_ARRAY || type->kind == IR_VECTOR) && record->count > 0 &&
                   type->size == record->count + (record->code == CONSTANT_C_STRING),
               "a constant's elements do not suit its type"))
    return;
  IrKind element = type->members[0]->kind;
  require(reader, element == IR_INTEGER || element == IR_REAL, "a constant's data is not numbers");
  if (type->kind == IR_VECTOR &&
      !memcmp(record->operands, record->operands + 1, (record->count - 1) * sizeof(uint64_t)))
    set_number(value, record->operands[0]);
}

// Gives false if the record is not a literal's.
static bool read_literal(Reader *reader, IrValue *value) {
  IrKind scalar = value->type->scalar->kind;
  value->kind = literal_kind(value->type);
  switch (reader->record.code) {
  case CONSTANT_UNDEF:
  case CONSTANT_POISON:
    value->kind = OPERAND_OTHER_CONSTANT;
    value->form = FORM_UNDEFINED;
    return true;
  case CONSTANT_NULL:
    set_number(value, 0);
    return true;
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
    value->kind = OPERAND_ASSEMBLY;
    return require(reader, scalar == IR_POINTER && take_type(reader)->kind == IR_FUNCTION,
                   "inline assembly has no function's type");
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
    *identity = compound->opcode = take_32(reader);
    take_typed_operand(reader, compound);
    return;
  case CONSTANT_BINARY:
    compound->opcode = take_32(reader);
    take_operand(reader, compound);
    take_operand(reader, compound);
    *identity = mix(compound->opcode, take_optional(reader, 0));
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
  case CONSTANT_SHUFFLE:
  case CONSTANT_SIGNED_POINTER:
  case CONSTANT_SIGNED_POINTER_2:
    do
      take_operand(reader, compound);
    while (has_field(reader));
    return;
  default:
    doubt(reader, "a constant is unknown, or becomes an instruction");
  }
}

static void read_constant(Reader *reader, const IrType *type) {
  const BitstreamRecord *record = &reader->record;
  IrValue value = {.type = type};
  if (read_literal(reader, &value)) {
    value.identity = XXH3_64bits_withSeed(record->operands, record->count * sizeof(uint64_t),
                                          type->identity + ((uint64_t)record->code << 32));
    add_value(reader, value);
    return;
  }
  Compound compound = {.code = record->code,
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

static Compound *compound_of(const Reader *reader, const IrValue *value) {
  return value->form == FORM_COMPOUND ? &reader->compounds.items[value->link] : NULL;
}

static void check_aggregate(Reader *reader, const IrType *type, const Compound *compound) {
  bool is_struct = type->kind == IR_STRUCT;
  bool suits = is_struct ? type->member_count == compound->operand_count
                         : (type->kind == IR_ARRAY || type->kind == IR_VECTOR) &&
                               type->size == compound->operand_count;
  for (uint32_t index = 0; suits && index < compound->operand_count; index++)
    suits = compound_operand(reader, compound, index)->type == type->members[is_struct ? index : 0];
  require(reader, suits, "a constant's elements do not suit its type");
}

// These two give whether the expression folds to its first operand.
static bool check_cast(Reader *reader, const IrType *type, Compound *compound) {
  const IrValue *operand = compound_operand(reader, compound, 0);
  unsigned opcode = type_check_cast(reader, compound->opcode, operand->type, type);
  compound->opcode = opcode;
  if (opcode == OPCODE_BitCast && operand->type == type)
    return true;
  const Compound *inner = compound_of(reader, operand);
  bool stays = opcode == OPCODE_Trunc || opcode >= OPCODE_PtrToInt;
  if (inner && inner->code == CONSTANT_CAST)
    stays &= (opcode == OPCODE_AddrSpaceCast) != (inner->opcode == OPCODE_AddrSpaceCast);
  else if (!inner && operand->form != FORM_GLOBAL)
    stays = operand->form != FORM_UNDEFINED &&
            (opcode == OPCODE_AddrSpaceCast || opcode == OPCODE_IntToPtr);
  require(reader, stays && type->kind != IR_VECTOR, "a constant cast may be folded or expanded");
  return false;
}

static bool check_gep(Reader *reader, const IrType *type, const Compound *compound) {
  const IrValue *base = compound_operand(reader, compound, 0);
  require(reader,
          type->kind == IR_POINTER && base->type == type && base->form != FORM_UNDEFINED &&
              compound->source->is_sized,
          "a constant getelementptr has an unusual base");
  const IrType *indexed = compound->source;
  bool is_all_zero = true;
  for (uint32_t position = 1; position < compound->operand_count; position++) {
    const IrValue *index = compound_operand(reader, compound, position);
    require(reader, index->type->kind == IR_INTEGER && index->form != FORM_UNDEFINED,
            "a constant getelementptr has an unusual index");
    is_all_zero &= index->form == FORM_NUMBER && index->link == 0;
    if (position > 1)
      indexed = type_indexed(reader, indexed, index);
  }
  return compound->operand_count == 1 || (is_all_zero && compound->code != CONSTANT_RANGED_GEP);
}

static void check_binary(Reader *reader, const IrType *type, const Compound *compound) {
  const IrValue *left = compound_operand(reader, compound, 0);
  const IrValue *right = compound_operand(reader, compound, 1);
  unsigned opcode = compound->opcode;
  require(reader,
          (opcode == BINARY_ADD || opcode == BINARY_SUB || opcode == BINARY_XOR) &&
              type->kind == IR_INTEGER && type->size > 1 && left->type == type &&
              right->type == type && left->form != FORM_UNDEFINED &&
              right->form != FORM_UNDEFINED && left->identity != right->identity &&
              (left->form == FORM_COMPOUND || right->form == FORM_COMPOUND),
          "constant arithmetic may be folded or expanded");
}

// Gives whether the constant folds to its first operand.
static bool check_compound(Reader *reader, const IrValue *value, Compound *compound) {
  const IrType *type = value->type;
  const IrValue *first = compound_operand(reader, compound, 0);
  switch (compound->code) {
  case CONSTANT_AGGREGATE:
    check_aggregate(reader, type, compound);
    return false;
  case CONSTANT_CAST:
    return check_cast(reader, type, compound);
  case CONSTANT_GEP:
  case CONSTANT_RANGED_GEP:
    return check_gep(reader, type, compound);
  case CONSTANT_BINARY:
    check_binary(reader, type, compound);
    return false;
  case CONSTANT_INSERT_ELEMENT:
  case CONSTANT_SHUFFLE:
    // These make up a scalable splat. Whatever LLVM folds them to is a vector too, but it may hold
    // a function more or less often.
    require(reader,
            type->kind == IR_VECTOR && first->type == type && compound->operand_count == 3 &&
                !value->names_function,
            "a constant vector may be folded");
    return false;
  case CONSTANT_SIGNED_POINTER:
  case CONSTANT_SIGNED_POINTER_2:
    require(reader,
            type->kind == IR_POINTER && first->type == type &&
                compound->operand_count == 4U + (compound->code == CONSTANT_SIGNED_POINTER_2),
            "a signed pointer is not valid");
    return false;
  default:
    require(reader, first->form == FORM_GLOBAL && first->type == type,
            "a constant needs a global, and has another value");
    return false;
  }
}

// Its operands are settled.
static void settle(Reader *reader, IrValue *value, Compound *compound) {
  compound->state = COMPOUND_SETTLED;
  bool uses_operands = compound->code != CONSTANT_BLOCK_ADDRESS || BLOCK_ADDRESS_NAMES_ITS_FUNCTION;
  value->identity = mix(mix(value->type->identity, compound->code), value->identity);
  for (uint32_t index = 0; index < compound->operand_count; index++) {
    const IrValue *operand = compound_operand(reader, compound, index);
    require(reader, operand_is_constant(operand->kind), "a constant holds a value that is not one");
    value->identity = mix(value->identity, operand->identity);
    value->names_function |= uses_operands && operand->names_function;
  }
  if (check_compound(reader, value, compound)) {
    *value = *compound_operand(reader, compound, 0);
    return;
  }
  for (uint32_t index = 0; value->names_function && index < compound->operand_count; index++) {
    Global *global = global_of(reader, compound_operand(reader, compound, index));
    if (global && global->kind == GLOBAL_FUNCTION)
      compound->has_function_operand = global->is_in_constant = true;
  }
}

static void start_settling(Reader *reader, uint32_t number) {
  Compound *compound = compound_of(reader, value_at(reader, number));
  if (compound && compound->state != COMPOUND_SETTLED &&
      require(reader, compound->state == COMPOUND_READ, "a constant holds itself") &&
      ARRAY_PUSH(&reader->pending, number, reader->error))
    compound->state = COMPOUND_SETTLING;
}

// Operands first. The stack is explicit, since constants can nest to any depth.
static void settle_from(Reader *reader, uint32_t number) {
  start_settling(reader, number);
  while (reader->pending.count && is_sure(reader)) {
    IrValue *value = &reader->values.items[reader->pending.items[reader->pending.count - 1]];
    Compound *compound = &reader->compounds.items[value->link];
    if (compound->operands_settled < compound->operand_count) {
      uint32_t operand = compound->first_operand + compound->operands_settled++;
      start_settling(reader, reader->compound_operands.items[operand]);
    } else {
      settle(reader, value, compound);
      reader->pending.count--;
    }
  }
}

void constants_read(Reader *reader) {
  size_t first = reader->values.count;
  const IrType *type = reader->default_constant_type;
  while (next_record(reader)) {
    if (reader->record.code == CONSTANT_SET_TYPE)
      type = take_type(reader);
    else if (require(reader, type_has_values(type), "a constant has a type with no values"))
      read_constant(reader, type);
  }
  for (size_t number = first; number < reader->values.count && is_sure(reader); number++)
    settle_from(reader, (uint32_t)number);
}
