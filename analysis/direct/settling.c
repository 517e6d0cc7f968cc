// A constant can name one that comes later in its block. So a compound constant is first read as it
// stands, and is settled (checked, folded and identified) when the block has ended.
//
// The producer has folded all that it could. What is left for LLVM's reader to fold comes of
// making typed pointers opaque: a bitcast between pointers, and a getelementptr whose indices are
// all zero. Any other expression that it might fold is a doubt. Expressions that LLVM no longer has
// as constants, and those that hold one, are marked here and become instructions in expansion.c.
#include "analysis/direct/constants.h"
#include "analysis/direct/linked_llvm.h"
#include "analysis/direct/types.h"

// What LLVM's reader makes of a compound constant.
typedef enum { STAYS, FOLDS_TO_FIRST_OPERAND, EXPANDS } Fate;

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

static bool casts_stay_apart(unsigned inner, unsigned outer) {
  bool is_round_trip = (inner == OPCODE_PtrToInt && outer == OPCODE_IntToPtr) ||
                       (inner == OPCODE_IntToPtr && outer == OPCODE_PtrToInt);
  if (is_round_trip)
    return POINTER_ROUND_TRIPS_STAY;
  return (inner == OPCODE_AddrSpaceCast) != (outer == OPCODE_AddrSpaceCast);
}

static Fate check_cast(Reader *reader, const IrType *type, Compound *compound, bool must_expand) {
  const IrValue *operand = compound_operand(reader, compound, 0);
  unsigned opcode = type_check_cast(reader, compound->operation, operand->type, type);
  compound->opcode = opcode;
  if (must_expand || (opcode > OPCODE_Trunc && opcode < OPCODE_PtrToInt))
    return EXPANDS;
  if (opcode == OPCODE_BitCast && operand->type == type)
    return FOLDS_TO_FIRST_OPERAND;
  // A cast of a number is worked out, and two casts in a row are merged, with few exceptions.
  const Compound *inner = compound_of(reader, operand);
  bool stays = true;
  if (inner && inner->code == CONSTANT_CAST)
    stays = casts_stay_apart(inner->opcode, opcode);
  else if (!inner && operand->form != FORM_GLOBAL)
    stays = operand->form != FORM_UNDEFINED &&
            (opcode == OPCODE_AddrSpaceCast || opcode == OPCODE_IntToPtr);
  // A vector is the same kind of operand, folded or not.
  if (type->kind == IR_VECTOR)
    stays = !operand->names_function;
  require(reader, stays, "a constant cast may be folded");
  return STAYS;
}

static Fate check_gep(Reader *reader, const IrType *type, Compound *compound, bool must_expand) {
  compound->opcode = OPCODE_GetElementPtr;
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
  if (must_expand)
    return EXPANDS;
  bool folds =
      compound->operand_count == 1 || (is_all_zero && compound->code != CONSTANT_RANGED_GEP);
  return folds ? FOLDS_TO_FIRST_OPERAND : STAYS;
}

static Fate check_binary(Reader *reader, const IrType *type, Compound *compound, bool must_expand) {
  const IrValue *left = compound_operand(reader, compound, 0);
  const IrValue *right = compound_operand(reader, compound, 1);
  unsigned opcode = type_check_arithmetic(reader, compound->operation, type);
  compound->opcode = opcode;
  require(reader, left->type == type && right->type == type, "an operand has the wrong type");
  bool is_kept = opcode == OPCODE_Add || opcode == OPCODE_Sub || opcode == OPCODE_Xor ||
                 (opcode == OPCODE_Mul && PRODUCTS_ARE_CONSTANTS);
  if (must_expand || !is_kept)
    return EXPANDS;
  require(reader,
          type->kind == IR_INTEGER && type->size > 1 && left->form != FORM_UNDEFINED &&
              right->form != FORM_UNDEFINED && left->identity != right->identity &&
              (left->form == FORM_COMPOUND || right->form == FORM_COMPOUND),
          "constant arithmetic may be folded");
  return STAYS;
}

static Fate check_comparison(Reader *reader, const IrType *type, Compound *compound) {
  const IrType *compared = compound_operand(reader, compound, 0)->type;
  compound->opcode = type_check_comparison(reader, compound->operation, compared);
  require(reader,
          compound_operand(reader, compound, 1)->type == compared &&
              type == type_with_lanes_of(reader, compared, reader->boolean_type),
          "an operand has the wrong type");
  return EXPANDS;
}

static Fate check_select(Reader *reader, const IrType *type, Compound *compound) {
  compound->opcode = OPCODE_Select;
  require(reader,
          compound->operand_count == 3 &&
              compound_operand(reader, compound, 0)->type == reader->boolean_type &&
              compound_operand(reader, compound, 1)->type == type &&
              compound_operand(reader, compound, 2)->type == type,
          "a select does not suit its types");
  return EXPANDS;
}

// The compounds that no instruction stands for, and those that only make up vectors.
static void check_other(Reader *reader, const IrValue *value, const Compound *compound) {
  const IrType *type = value->type;
  const IrValue *first = compound_operand(reader, compound, 0);
  switch (compound->code) {
  case CONSTANT_AGGREGATE:
    check_aggregate(reader, type, compound);
    break;
  case CONSTANT_INSERT_ELEMENT:
  case CONSTANT_SHUFFLE:
    // These make up a scalable splat. Whatever LLVM folds them to is a vector too, but it may hold
    // a function more or less often.
    require(reader,
            type->kind == IR_VECTOR && first->type == type && compound->operand_count == 3 &&
                !value->names_function,
            "a constant vector may be folded");
    break;
  case CONSTANT_SIGNED_POINTER:
  case CONSTANT_SIGNED_POINTER_2:
    require(reader,
            type->kind == IR_POINTER && first->type == type &&
                compound->operand_count == 4U + (compound->code == CONSTANT_SIGNED_POINTER_2),
            "a signed pointer is not valid");
    break;
  default:
    require(reader, first->form == FORM_GLOBAL && first->type == type,
            "a constant needs a global, and has another value");
    break;
  }
}

// `must_expand` says that one of its operands is expanded.
static Fate check_compound(Reader *reader, const IrValue *value, Compound *compound,
                           bool must_expand) {
  switch (compound->code) {
  case CONSTANT_CAST:
    return check_cast(reader, value->type, compound, must_expand);
  case CONSTANT_GEP:
  case CONSTANT_RANGED_GEP:
    return check_gep(reader, value->type, compound, must_expand);
  case CONSTANT_BINARY:
    return check_binary(reader, value->type, compound, must_expand);
  case CONSTANT_COMPARISON:
    return check_comparison(reader, value->type, compound);
  case CONSTANT_SELECT:
    return check_select(reader, value->type, compound);
  default:
    require(reader, !must_expand, "an aggregate becomes instructions");
    check_other(reader, value, compound);
    return STAYS;
  }
}

static void note_function_operands(Reader *reader, Compound *compound) {
  for (uint32_t index = 0; index < compound->operand_count; index++) {
    Global *global = global_of(reader, compound_operand(reader, compound, index));
    if (global && global->kind == GLOBAL_FUNCTION)
      compound->has_function_operand = global->is_in_constant = true;
  }
}

// Its operands are settled.
static void settle(Reader *reader, IrValue *value, Compound *compound) {
  compound->state = COMPOUND_SETTLED;
  bool uses_operands = compound->code != CONSTANT_BLOCK_ADDRESS || BLOCK_ADDRESS_NAMES_ITS_FUNCTION;
  bool must_expand = false;
  value->identity = mix(mix(value->type->identity, compound->code), value->identity);
  for (uint32_t index = 0; index < compound->operand_count; index++) {
    const IrValue *operand = compound_operand(reader, compound, index);
    must_expand |= operand->form == FORM_EXPANDED;
    require(reader, operand_is_constant(operand->kind) || operand->form == FORM_EXPANDED,
            "a constant holds a value that is not one");
    value->identity = mix(value->identity, operand->identity);
    value->names_function |= uses_operands && operand->names_function;
  }
  Fate fate = check_compound(reader, value, compound, must_expand);
  if (fate == FOLDS_TO_FIRST_OPERAND)
    *value = *compound_operand(reader, compound, 0);
  else if (fate == EXPANDS)
    *value = (IrValue){.type = value->type,
                       .link = value->link,
                       .kind = OPERAND_INSTRUCTION,
                       .form = FORM_EXPANDED};
  else if (value->names_function)
    note_function_operands(reader, compound);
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

void constants_settle(Reader *reader, size_t first) {
  for (size_t number = first; number < reader->values.count && is_sure(reader); number++)
    settle_from(reader, (uint32_t)number);
}
