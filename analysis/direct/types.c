#include "analysis/direct/types.h"

#include <xxhash.h>

enum {
  TYPE_RECORD_COUNT = 1,
  TYPE_RECORD_VOID = 2,
  TYPE_RECORD_LABEL = 5,
  TYPE_RECORD_OPAQUE_STRUCT = 6,
  TYPE_RECORD_INTEGER = 7,
  TYPE_RECORD_TYPED_POINTER = 8,
  TYPE_RECORD_ARRAY = 11,
  TYPE_RECORD_VECTOR = 12,
  TYPE_RECORD_METADATA = 16,
  TYPE_RECORD_STRUCT = 18,
  TYPE_RECORD_NAME = 19,
  TYPE_RECORD_NAMED_STRUCT = 20,
  TYPE_RECORD_FUNCTION = 21,
  TYPE_RECORD_TOKEN = 22,
  TYPE_RECORD_AMX = 24,
  TYPE_RECORD_POINTER = 25,
  TYPE_RECORD_TARGET = 26,
};

enum { MAX_INTEGER_BITS = 1 << 23, MAX_ADDRESS_SPACE = (1 << 24) - 1 };

const IrType invalid_type = {.kind = IR_INVALID, .scalar = &invalid_type};

static TypeClass class_of(const IrType *type) {
  switch (type->kind) {
  case IR_INTEGER:
    return CLASS_INTEGER;
  case IR_REAL:
    return type->variant == TYPE_RECORD_FLOAT ? CLASS_FLOAT : CLASS_OTHER_REAL;
  case IR_POINTER:
    return CLASS_POINTER;
  case IR_VECTOR:
    return vector_class(type->members[0]->class);
  default:
    return CLASS_OTHER;
  }
}

static void fill_type(Reader *reader, IrType *type, const IrType *model) {
  const IrType **members = NULL;
  if (model->member_count &&
      !(members = ARENA_NEW(&reader->arena, const IrType *, model->member_count, reader->error)))
    return;
  *type = *model;
  type->members = members;
  type->is_sized = type->kind > IR_TOKEN;
  for (size_t index = 0; index < model->member_count; index++) {
    members[index] = model->members[index];
    type->is_sized &= members[index]->is_sized;
  }
  type->scalar = type->kind == IR_VECTOR ? model->members[0] : type;
  type->class = class_of(model);
}

static IrType *new_type(Reader *reader, const IrType *model) {
  IrType *type = ARENA_NEW(&reader->arena, IrType, 1, reader->error);
  if (type)
    fill_type(reader, type, model);
  return is_sure(reader) ? type : NULL;
}

// Gives the one object for the type that the model describes, or NULL after a doubt.
static IrType *intern(Reader *reader, IrType model) {
  uint64_t words[] = {model.kind, model.size, model.variant};
  model.identity = XXH3_64bits_withSeed(words, sizeof words, model.identity);
  for (size_t index = 0; index < model.member_count; index++)
    model.identity =
        XXH3_64bits_withSeed(&model.members[index]->identity, sizeof(uint64_t), model.identity);
  size_t number = 0;
  if (!is_sure(reader) ||
      !interner_add(&reader->type_identities, KEY_OF(model.identity), &number, reader->error))
    return NULL;
  if (number < reader->distinct_types.count)
    return reader->distinct_types.items[number];
  IrType *type = new_type(reader, &model);
  return type && ARRAY_PUSH(&reader->distinct_types, type, reader->error) ? type : NULL;
}

static const IrType *or_invalid(const IrType *type) {
  return type ? type : &invalid_type;
}

static IrType *intern_pointer(Reader *reader, uint64_t space) {
  require(reader, space <= MAX_ADDRESS_SPACE, "an address space is out of range");
  return intern(reader, (IrType){.kind = IR_POINTER, .size = space});
}

void types_start(Reader *reader) {
  reader->void_type = or_invalid(intern(reader, (IrType){.kind = IR_VOID}));
  reader->token_type = or_invalid(intern(reader, (IrType){.kind = IR_TOKEN}));
  reader->boolean_type = type_integer(reader, 1);
  reader->default_constant_type = type_integer(reader, 32);
  reader->pointer_type = or_invalid(intern_pointer(reader, 0));
}

const IrType *type_integer(Reader *reader, uint64_t bits) {
  return or_invalid(intern(reader, (IrType){.kind = IR_INTEGER, .size = bits}));
}

const IrType *type_pointer(Reader *reader, uint64_t space) {
  return space == 0 ? reader->pointer_type : or_invalid(intern_pointer(reader, space));
}

const IrType *type_pair(Reader *reader, const IrType *first, const IrType *second) {
  const IrType *members[] = {first, second};
  return or_invalid(
      intern(reader, (IrType){.kind = IR_STRUCT, .members = members, .member_count = 2}));
}

const IrType *type_with_lanes_of(Reader *reader, const IrType *model, const IrType *scalar) {
  if (model->kind != IR_VECTOR)
    return scalar;
  return or_invalid(intern(reader, (IrType){.kind = IR_VECTOR,
                                            .size = model->size,
                                            .variant = model->variant,
                                            .members = &scalar,
                                            .member_count = 1}));
}

// A named struct is equal only to itself. Other types can mention it before its own record comes.
static IrType *named_struct(Reader *reader, uint64_t number) {
  if (!require(reader, number < reader->types.count, "a type is not in the table"))
    return NULL;
  if (!reader->types.items[number])
    reader->types.items[number] =
        new_type(reader, &(IrType){.kind = IR_STRUCT, .is_named = true, .identity = number});
  return reader->types.items[number];
}

static void take_members(Reader *reader, IrType *model, uint64_t count) {
  reader->new_members.count = 0;
  for (uint64_t index = 0; index < count && is_sure(reader); index++) {
    const IrType *member = or_invalid(named_struct(reader, take(reader)));
    bool is_allowed = type_has_values(member);
    if (model->kind == IR_FUNCTION)
      is_allowed |= member->kind == (index == 0 ? IR_VOID : IR_METADATA);
    if (require(reader, is_allowed, "a type holds one that it cannot"))
      (void)ARRAY_PUSH(&reader->new_members, member, reader->error);
  }
  model->members = reader->new_members.items;
  model->member_count = reader->new_members.count;
}

static IrType *read_sequence(Reader *reader, IrKind kind) {
  IrType model = {.kind = kind, .size = take(reader)};
  take_members(reader, &model, 1);
  if (kind == IR_VECTOR && is_sure(reader)) {
    IrKind element = model.members[0]->kind;
    model.variant = take_optional(reader, 0) != 0;
    require(reader,
            model.size > 0 && model.size <= UINT32_MAX && element >= IR_INTEGER &&
                element <= IR_POINTER,
            "a vector type is not valid");
  }
  return intern(reader, model);
}

static IrType read_list(Reader *reader, IrKind kind) {
  IrType model = {.kind = kind, .variant = take(reader) != 0};
  take_members(reader, &model, larger(fields_left(reader), kind == IR_FUNCTION));
  return model;
}

static IrType *read_named_struct(Reader *reader, size_t number) {
  IrType model = read_list(reader, IR_STRUCT);
  IrType *type = named_struct(reader, number);
  if (!type)
    return NULL;
  model.is_named = true;
  model.identity = number;
  fill_type(reader, type, &model);
  type->is_sized &= reader->code != TYPE_RECORD_OPAQUE_STRUCT;
  return type;
}

static uint64_t real_bits(uint32_t code) {
  static const uint8_t bits[] = {[TYPE_RECORD_HALF] = 16,      [TYPE_RECORD_BFLOAT] = 16,
                                 [TYPE_RECORD_FLOAT] = 32,     [TYPE_RECORD_DOUBLE] = 64,
                                 [TYPE_RECORD_X86_FP80] = 80,  [TYPE_RECORD_FP128] = 128,
                                 [TYPE_RECORD_PPC_FP128] = 128};
  return code < COUNT_OF(bits) ? bits[code] : 0;
}

static IrType *read_type(Reader *reader, size_t number) {
  uint32_t code = reader->code;
  switch (code) {
  case TYPE_RECORD_VOID:
    return intern(reader, (IrType){.kind = IR_VOID});
  case TYPE_RECORD_LABEL:
    return intern(reader, (IrType){.kind = IR_LABEL});
  case TYPE_RECORD_METADATA:
    return intern(reader, (IrType){.kind = IR_METADATA});
  case TYPE_RECORD_TOKEN:
    return intern(reader, (IrType){.kind = IR_TOKEN});
  case TYPE_RECORD_AMX:
    return intern(reader, (IrType){.kind = IR_AMX});
  case TYPE_RECORD_INTEGER: {
    uint64_t bits = take(reader);
    require(reader, bits > 0 && bits <= MAX_INTEGER_BITS, "an integer's width is out of range");
    return intern(reader, (IrType){.kind = IR_INTEGER, .size = bits});
  }
  case TYPE_RECORD_TYPED_POINTER:
    require(reader, take(reader) < reader->types.count, "a type is not in the table");
    return intern_pointer(reader, take(reader));
  case TYPE_RECORD_POINTER:
    return intern_pointer(reader, take(reader));
  case TYPE_RECORD_ARRAY:
    return read_sequence(reader, IR_ARRAY);
  case TYPE_RECORD_VECTOR:
    return read_sequence(reader, IR_VECTOR);
  case TYPE_RECORD_STRUCT:
    return intern(reader, read_list(reader, IR_STRUCT));
  case TYPE_RECORD_FUNCTION:
    return intern(reader, read_list(reader, IR_FUNCTION));
  case TYPE_RECORD_OPAQUE_STRUCT:
  case TYPE_RECORD_NAMED_STRUCT:
    return read_named_struct(reader, number);
  case TYPE_RECORD_TARGET:
    // The table lists each target type once, so its number stands for its name and parameters.
    reader->field = reader->fields_end;
    return intern(reader, (IrType){.kind = IR_TARGET, .size = number});
  default:
    // That takes in x86_mmx, which LLVM turns into a vector.
    require(reader, real_bits(code) != 0, "a type's record is unknown");
    return intern(reader, (IrType){.kind = IR_REAL, .size = real_bits(code), .variant = code});
  }
}

static void size_table(Reader *reader) {
  uint64_t count = take(reader);
  uint64_t bits_left = reader->cursor.block.end - reader->cursor.bits.position;
  if (!require(reader, reader->types.count == 0 && count <= bits_left / 4,
               "the type table's size is wrong") ||
      !ARRAY_RESERVE(&reader->types, count, reader->error))
    return;
  while (reader->types.count < count)
    reader->types.items[reader->types.count++] = NULL;
}

void types_read(Reader *reader) {
  size_t number = 0;
  while (next_record(reader)) {
    if (reader->code == TYPE_RECORD_COUNT) {
      size_table(reader);
    } else if (reader->code != TYPE_RECORD_NAME &&
               require(reader, number < reader->types.count, "the type table is too long")) {
      IrType *type = read_type(reader, number);
      IrType **slot = &reader->types.items[number++];
      require(reader, !*slot || *slot == type, "a type is used before it is defined");
      require(reader, fields_left(reader) == 0, "a type's record is too long");
      *slot = type;
    }
  }
  require(reader, number == reader->types.count, "the type table is too short");
}

const IrType *type_member(Reader *reader, const IrType *aggregate, uint64_t index) {
  if (aggregate->kind == IR_STRUCT && index < aggregate->member_count)
    return aggregate->members[index];
  if (aggregate->kind == IR_ARRAY && index < aggregate->size)
    return aggregate->members[0];
  doubt(reader, "an index is outside its aggregate");
  return &invalid_type;
}

const IrType *type_indexed(Reader *reader, const IrType *outer, const IrValue *index) {
  if (outer->kind == IR_ARRAY || outer->kind == IR_VECTOR)
    return outer->members[0];
  require(reader, index->form == FORM_NUMBER && index->type->scalar->size == 32,
          "a field's index is not a 32-bit literal");
  return type_member(reader, outer, index->link);
}

// Whether the two are as wide as each other, and hold neither pointers nor aggregates.
static bool have_same_bits(const IrType *from, const IrType *to) {
  const IrType *types[] = {from, to};
  uint64_t bits[2];
  bool scalable[2];
  for (size_t side = 0; side < 2; side++) {
    const IrType *type = types[side];
    if (type->scalar->kind != IR_INTEGER && type->scalar->kind != IR_REAL)
      return false;
    bits[side] = type->scalar->size * (type->kind == IR_VECTOR ? type->size : 1);
    scalable[side] = type->kind == IR_VECTOR && type->variant;
  }
  return bits[0] == bits[1] && scalable[0] == scalable[1];
}

// How the `size` of a cast's result compares with that of its operand.
enum { SMALLER = 1, EQUAL = 2, LARGER = 4, ANY = SMALLER | EQUAL | LARGER };

unsigned type_check_cast(Reader *reader, uint64_t code, const IrType *from, const IrType *to) {
  static const struct {
    uint8_t opcode, from, to, sizes;
  } casts[] = {
      {OPCODE_Trunc, IR_INTEGER, IR_INTEGER, SMALLER},
      {OPCODE_ZExt, IR_INTEGER, IR_INTEGER, LARGER},
      {OPCODE_SExt, IR_INTEGER, IR_INTEGER, LARGER},
      {OPCODE_FPToUI, IR_REAL, IR_INTEGER, ANY},
      {OPCODE_FPToSI, IR_REAL, IR_INTEGER, ANY},
      {OPCODE_UIToFP, IR_INTEGER, IR_REAL, ANY},
      {OPCODE_SIToFP, IR_INTEGER, IR_REAL, ANY},
      {OPCODE_FPTrunc, IR_REAL, IR_REAL, SMALLER},
      {OPCODE_FPExt, IR_REAL, IR_REAL, LARGER},
      {OPCODE_PtrToInt, IR_POINTER, IR_INTEGER, ANY},
      {OPCODE_IntToPtr, IR_INTEGER, IR_POINTER, ANY},
      {OPCODE_BitCast, IR_POINTER, IR_POINTER, EQUAL},
      {OPCODE_AddrSpaceCast, IR_POINTER, IR_POINTER, SMALLER | LARGER},
      {OPCODE_PtrToAddr, IR_POINTER, IR_INTEGER, ANY},
  };
  // LLVM 22 brought the last one.
  if (!require(reader, code < COUNT_OF(casts) - (reader->producer < 22), "a cast is unknown"))
    return OPCODE_BitCast;
  if (casts[code].opcode == OPCODE_BitCast && have_same_bits(from, to))
    return OPCODE_BitCast;
  unsigned change = to->scalar->size < from->scalar->size ? SMALLER : LARGER;
  if (to->scalar->size == from->scalar->size)
    change = EQUAL;
  require(reader,
          from->scalar->kind == casts[code].from && to->scalar->kind == casts[code].to &&
              (change & casts[code].sizes) && have_same_lanes(from, to),
          "a cast does not suit its types");
  return casts[code].opcode;
}

unsigned type_check_arithmetic(Reader *reader, uint64_t code, const IrType *type) {
  // 0 marks a gap, as `ret` is no arithmetic.
  static const uint8_t on_integers[] = {
      OPCODE_Add, OPCODE_Sub,  OPCODE_Mul,  OPCODE_UDiv, OPCODE_SDiv, OPCODE_URem, OPCODE_SRem,
      OPCODE_Shl, OPCODE_LShr, OPCODE_AShr, OPCODE_And,  OPCODE_Or,   OPCODE_Xor};
  static const uint8_t on_reals[COUNT_OF(on_integers)] = {OPCODE_FAdd, OPCODE_FSub, OPCODE_FMul,
                                                          [4] = OPCODE_FDiv, [6] = OPCODE_FRem};
  unsigned opcode = 0;
  if (code < COUNT_OF(on_integers) && type->scalar->kind == IR_INTEGER)
    opcode = on_integers[code];
  else if (code < COUNT_OF(on_reals) && type->scalar->kind == IR_REAL)
    opcode = on_reals[code];
  return require(reader, opcode != 0, "arithmetic does not suit its type") ? opcode : OPCODE_Add;
}

unsigned type_check_comparison(Reader *reader, uint64_t code, const IrType *type) {
  enum { LAST_ON_REALS = 15, FIRST_ON_INTEGERS = 32, LAST_ON_INTEGERS = 41 };
  IrKind kind = type->scalar->kind;
  require(reader,
          kind == IR_REAL ? code <= LAST_ON_REALS
                          : (kind == IR_INTEGER || kind == IR_POINTER) &&
                                code >= FIRST_ON_INTEGERS && code <= LAST_ON_INTEGERS,
          "a comparison does not suit its type");
  return kind == IR_REAL ? OPCODE_FCmp : OPCODE_ICmp;
}
