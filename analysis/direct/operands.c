#include "analysis/direct/operands.h"

#include "analysis/direct/expansion.h"

void note_unusual_operand(Reader *reader, uint32_t number) {
  const IrValue *value = &reader->values.items[number];
  if (value->form == FORM_EXPANDED)
    (void)ARRAY_PUSH(&reader->expansions, number, reader->error);
  else if (require(reader, value->names_function, "inline assembly is used, and not called"))
    references_add(reader, value);
}

Use find_later_value(Reader *reader, uint32_t number, const IrType *type) {
  type = type ? type : take_type(reader);
  check_later(reader, (LateUse){type, number, reader->block, 0});
  return (Use){type, number};
}

static void end_block(Reader *reader, unsigned terminator) {
  if (!flow_graph_add_block(&reader->body.graph, reader->error))
    return;
  reader->blocks.items[reader->block++].terminator = (uint8_t)terminator;
  reader->is_past_phis = false;
}

Instruction *end_instruction(Reader *reader, unsigned opcode, const IrType *type) {
  size_t end = reader->body.operands.count;
  require(reader, reader->field == reader->fields_end, "a record is too long");
  if (reader->expansions.count)
    expand_operands(reader);
  Instruction *instruction = add_instruction(reader, opcode, type, reader->first_operand, end);
  reader->first_operand = (uint32_t)reader->body.operands.count;

  IrValue *value = type->kind == IR_VOID ? NULL : new_value(reader);
  if (value) {
    require(reader, type_has_values(type), "an instruction has a type with no values");
    *value = (IrValue){.type = type, .block = reader->block, .kind = OPERAND_INSTRUCTION};
  }
  if (!reader->is_past_phis && opcode != OPCODE_PHI) {
    reader->is_past_phis = true;
    reader->blocks.items[reader->block].first_opcode = (uint8_t)opcode;
  }
  if (opcode_is_terminator(opcode))
    end_block(reader, opcode);
  return is_sure(reader) ? instruction : NULL;
}
