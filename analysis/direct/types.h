// The module's types, and LLVM's rules for them that instructions and constants have in common.
#pragma once

#include "analysis/direct/reader.h"

// The codes of the records for real numbers, which are also those types' `variant`.
enum {
  TYPE_RECORD_FLOAT = 3,
  TYPE_RECORD_DOUBLE = 4,
  TYPE_RECORD_HALF = 10,
  TYPE_RECORD_X86_FP80 = 13,
  TYPE_RECORD_FP128 = 14,
  TYPE_RECORD_PPC_FP128 = 15,
  TYPE_RECORD_BFLOAT = 23,
};

// Makes the types that a module can need without listing them. Call it first.
void types_start(Reader *reader);
// The cursor has entered the type block.
void types_read(Reader *reader);

const IrType *type_integer(Reader *reader, uint64_t bits);
const IrType *type_pointer(Reader *reader, uint64_t space);
const IrType *type_pair(Reader *reader, const IrType *first, const IrType *second);
// `scalar`, or if `model` is a vector, a vector of it with as many lanes.
const IrType *type_with_lanes_of(Reader *reader, const IrType *model, const IrType *scalar);

// The field or element at an index of extractvalue or insertvalue.
const IrType *type_member(Reader *reader, const IrType *aggregate, uint64_t index);
// What an index of a getelementptr leads to, but for the first one.
const IrType *type_indexed(Reader *reader, const IrType *outer, const IrValue *index);

// These check an operation, and give its opcode. `code` is the operation's number in bitcode.
unsigned type_check_cast(Reader *reader, uint64_t code, const IrType *from, const IrType *to);
unsigned type_check_arithmetic(Reader *reader, uint64_t code, const IrType *type);
unsigned type_check_comparison(Reader *reader, uint64_t code, const IrType *type);

static inline bool type_has_values(const IrType *type) {
  return type->kind >= IR_TOKEN;
}

// Aggregates pass, though LLVM allows only some.
static inline bool type_takes_math_flags(const IrType *type) {
  return type->scalar->kind == IR_REAL || type->kind == IR_ARRAY || type->kind == IR_STRUCT;
}

static inline bool have_same_lanes(const IrType *a, const IrType *b) {
  if (a->kind != IR_VECTOR || b->kind != IR_VECTOR)
    return a->kind != IR_VECTOR && b->kind != IR_VECTOR;
  return a->size == b->size && a->variant == b->variant;
}
