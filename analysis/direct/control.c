// Terminators, phis, and the instructions that handle exceptions.
#include "analysis/direct/checks.h"
#include "analysis/direct/instructions.h"
#include "analysis/direct/linked_llvm.h"
#include "analysis/direct/operands.h"

static uint32_t take_block(Reader *reader) {
  uint64_t block = take(reader);
  return require(reader, block < reader->blocks.count, "a block is not in its function")
             ? (uint32_t)block
             : 0;
}

void take_successor(Reader *reader) {
  uint32_t block = take_block(reader);
  add_operand(reader, OPERAND_BLOCK, CLASS_OTHER);
  (void)ARRAY_PUSH(&reader->body.graph.successors, block, reader->error);
}

// The last field of the record, if it has one more.
static void take_unwind_successor(Reader *reader) {
  if (!has_field(reader))
    return;
  take_successor(reader);
  reader->blocks.items[reader->block].unwinds = true;
}

void read_return(Reader *reader) {
  const IrType *type = has_field(reader) ? take_operand(reader).type : reader->void_type;
  require(reader, type == reader->user->content->members[0], "a return has the wrong type");
  end_instruction(reader, OPCODE_Ret, reader->void_type);
}

void read_branch(Reader *reader) {
  take_successor(reader);
  if (has_field(reader)) {
    take_successor(reader);
    take_operand_of(reader, reader->boolean_type);
  }
  end_instruction(reader, OPCODE_Br, reader->void_type);
}

static int compare_cases(const void *left, const void *right) {
  uint64_t first = *(const uint64_t *)left;
  uint64_t second = *(const uint64_t *)right;
  return (first > second) - (first < second);
}

static void check_cases_differ(Reader *reader) {
  const uint64_t *cases = reader->cases.items;
  ARRAY_SORT(&reader->cases, compare_cases);
  for (size_t index = 1; index < reader->cases.count; index++)
    require(reader, cases[index - 1] != cases[index], "two cases of a switch have one value");
  reader->cases.count = 0;
}

void read_switch(Reader *reader) {
  const IrType *type = take_type(reader);
  require(reader, type->kind == IR_INTEGER, "a switch is not on an integer");
  take_operand_of(reader, type);
  take_successor(reader);
  while (has_field(reader)) {
    Use use = {type, take_32(reader)};
    const IrValue *label = value_of(reader, use);
    require(reader, label->kind == OPERAND_INTEGER && label->type == type,
            "a case is not a literal of the switch's type");
    (void)ARRAY_PUSH(&reader->cases, label->identity, reader->error);
    if (CASE_VALUES_ARE_OPERANDS)
      add_use(reader, use);
    take_successor(reader);
  }
  check_cases_differ(reader);
  end_instruction(reader, OPCODE_Switch, reader->void_type);
}

void read_indirect_branch(Reader *reader) {
  const IrType *type = take_type(reader);
  require(reader, type->kind == IR_POINTER, "an address is not a pointer");
  take_operand_of(reader, type);
  while (has_field(reader))
    take_successor(reader);
  end_instruction(reader, OPCODE_IndirectBr, reader->void_type);
}

void read_unreachable(Reader *reader) {
  end_instruction(reader, OPCODE_Unreachable, reader->void_type);
}

// Gives the block that the value comes from.
static uint32_t take_incoming(Reader *reader, const IrType *type) {
  // The distance is signed, with the sign in its lowest bit.
  uint32_t field = take_32(reader);
  uint32_t next = (uint32_t)reader->values.count;
  uint32_t number = field & 1 ? next + (field >> 1) : next - (field >> 1);
  uint32_t from = take_block(reader);

  const IrValue *value = value_of(reader, add_use(reader, (Use){type, number}));
  if (value->type != type || !plainly_dominates(value, from))
    check_later(reader, (LateUse){type, number, from, reader->block});
  if (reader->expansions.count) {
    reader->expansions.count = 0;
    (void)ARRAY_PUSH(&reader->edge_expansions, ((EdgeExpansion){from, reader->block, number}),
                     reader->error);
  }

  IrBlock *source = &reader->blocks.items[from];
  require(reader, source->last_phi != next + 1 || source->last_phi_value == number,
          "a phi takes two values from one block");
  source->last_phi = next + 1;
  source->last_phi_value = number;
  return from;
}

void read_phi(Reader *reader) {
  const IrType *type = take_type(reader);
  require(reader, !reader->is_past_phis && reader->block != 0 && type->kind > IR_TOKEN,
          "a phi is out of place");
  uint64_t sources = NO_EDGES;
  while (fields_left(reader) > 1 && is_sure(reader))
    sources += edge_print(take_incoming(reader, type));
  if (has_field(reader))
    require(reader, take(reader) <= UINT8_MAX && type_takes_math_flags(type),
            "a phi has flags that do not suit it");
  IrBlock *block = &reader->blocks.items[reader->block];
  require(reader, block->phi_sources == 0 || block->phi_sources == sources,
          "the phis of a block list different predecessors");
  block->phi_sources = sources;
  end_instruction(reader, OPCODE_PHI, type);
}

static void require_personality(Reader *reader) {
  require(reader, reader->user->operands[PERSONALITY_OPERAND] != 0,
          "a function handles exceptions, and has no personality");
}

static void end_pad(Reader *reader, unsigned opcode, const IrType *type) {
  require_personality(reader);
  require(reader, !reader->is_past_phis && reader->block != 0 && !reader->expansions.count,
          "a pad is out of place");
  end_instruction(reader, opcode, type);
}

void read_landing_pad(Reader *reader) {
  const IrType *type = take_type(reader);
  bool is_cleanup = take(reader) != 0;
  uint64_t clauses = take(reader);
  require(reader, is_cleanup || clauses > 0, "a landing pad does nothing");
  for (; clauses > 0 && is_sure(reader); clauses--) {
    take(reader); // Whether it catches or filters, which LLVM tells by its type.
    Use clause = take_operand(reader);
    require(reader,
            operand_is_constant(value_of(reader, clause)->kind) &&
                (clause.type->kind == IR_POINTER || clause.type->kind == IR_ARRAY),
            "a landing pad's clause is not valid");
  }
  end_pad(reader, OPCODE_LandingPad, type);
}

void read_resume(Reader *reader) {
  require_personality(reader);
  take_operand(reader);
  end_instruction(reader, OPCODE_Resume, reader->void_type);
}

void read_catch_switch(Reader *reader) {
  take_operand_of(reader, reader->token_type);
  uint64_t handlers = take(reader);
  require(reader, handlers > 0, "a catchswitch has no handler");
  for (; handlers > 0 && is_sure(reader); handlers--)
    take_successor(reader);
  take_unwind_successor(reader);
  reader->blocks.items[reader->block].catch_switch = (uint32_t)reader->values.count;
  end_pad(reader, OPCODE_CatchSwitch, reader->token_type);
}

static void read_funclet_pad(Reader *reader, unsigned opcode) {
  Use parent = take_operand_of(reader, reader->token_type);
  reader->blocks.items[reader->block].catch_switch = parent.number;
  for (uint64_t arguments = take(reader); arguments > 0 && is_sure(reader); arguments--)
    take_operand(reader);
  end_pad(reader, opcode, reader->token_type);
}

void read_catch_pad(Reader *reader) {
  read_funclet_pad(reader, OPCODE_CatchPad);
}

void read_cleanup_pad(Reader *reader) {
  read_funclet_pad(reader, OPCODE_CleanupPad);
}

void read_catch_return(Reader *reader) {
  take_operand_of(reader, reader->token_type);
  take_successor(reader);
  end_instruction(reader, OPCODE_CatchRet, reader->void_type);
}

void read_cleanup_return(Reader *reader) {
  take_operand_of(reader, reader->token_type);
  take_unwind_successor(reader);
  end_instruction(reader, OPCODE_CleanupRet, reader->void_type);
}
