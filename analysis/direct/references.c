// LLVM keeps one object for equal constants, while bitcode repeats a constant in each function that
// has it. So the references in a constant count only the first time that its identity is met.
#include "analysis/direct/references.h"

#include "analysis/direct/constants.h"

// `scope` is 0 for the whole module, and else the number of one user.
static bool is_first_in(Reader *reader, uint64_t scope, const IrValue *constant) {
  uint64_t key[] = {scope, constant->identity};
  size_t known = reader->counted.keys.count;
  size_t number = 0;
  return interner_add(&reader->counted, KEY_OF(key), &number, reader->error) && number == known;
}

static void check_address_taken(Reader *reader, const Global *function) {
  require(reader, !function->is_list, "one of LLVM's own lists is used");
  require(reader, function->calls == CALLS_ORDINARY, "an intrinsic has its address taken");
}

// A compound is walked once, and again by a function only if that might find itself there.
static void reach(Reader *reader, const IrValue *constant) {
  Compound *compound = &reader->compounds.items[constant->link];
  if (compound->last_user == reader->user_number ||
      (compound->last_user && !reader->user->is_in_constant))
    return;
  compound->last_user = reader->user_number;
  (void)ARRAY_PUSH(&reader->pending, (uint32_t)(constant - reader->values.items), reader->error);
}

static void count_operands(Reader *reader, const IrValue *constant) {
  const Compound *compound = &reader->compounds.items[constant->link];
  bool is_new = compound->has_function_operand && is_first_in(reader, 0, constant);
  uint32_t self_references = 0;
  for (uint32_t index = 0; index < compound->operand_count; index++) {
    const IrValue *operand = compound_operand(reader, compound, index);
    if (!operand->names_function)
      continue;
    Global *function = global_of(reader, operand);
    if (function) {
      check_address_taken(reader, function);
      if (is_new)
        (void)ARRAY_PUSH(&reader->held_references,
                         ((HeldReference){constant->identity, operand->link}), reader->error);
      self_references += function == reader->user;
    } else {
      reach(reader, operand);
    }
  }
  if (self_references && is_first_in(reader, reader->user_number, constant))
    reader->user->symbol.self_references += self_references;
}

void references_add(Reader *reader, const IrValue *value) {
  Global *function = global_of(reader, value);
  if (function) {
    check_address_taken(reader, function);
    references_add_function(reader, function);
    return;
  }
  reach(reader, value);
  while (reader->pending.count && is_sure(reader))
    count_operands(reader, &reader->values.items[reader->pending.items[--reader->pending.count]]);
}

void references_start(Reader *reader, Global *user) {
  reader->user = user;
  reader->user_number++;
  for (size_t index = 0; index < COUNT_OF(user->operands); index++) {
    if (user->operands[index] == 0)
      continue;
    const IrValue *operand = value_at(reader, user->operands[index] - 1);
    require(reader, operand_is_constant(operand->kind), "a global holds what is not a constant");
    if (operand->names_function && is_sure(reader))
      references_add(reader, operand);
  }
}

// LLVM makes a constant only when something needs it. That may be metadata, which is not read here.
void references_check_unused(Reader *reader, size_t first) {
  for (size_t index = first; index < reader->compounds.count; index++) {
    const Compound *compound = &reader->compounds.items[index];
    require(reader, compound->last_user || !compound->has_function_operand,
            "a constant names a function, and only metadata can be using it");
  }
}

void references_join(Reader *reader, const Reader *other) {
  for (size_t index = 0; index < reader->globals.count; index++) {
    Symbol *symbol = &reader->globals.items[index]->symbol;
    symbol->references += other->globals.items[index]->symbol.references;
    symbol->self_references += other->globals.items[index]->symbol.self_references;
  }
  for (size_t index = 0; index < reader->compounds.count; index++)
    reader->compounds.items[index].last_user |= other->compounds.items[index].last_user;
  for (size_t index = 0; index < other->held_references.count; index++) {
    HeldReference held = other->held_references.items[index];
    uint64_t key[] = {0, held.constant};
    size_t number = 0;
    if (!interner_find(&reader->counted, KEY_OF(key), &number))
      (void)ARRAY_PUSH(&reader->held_references, held, reader->error);
  }
}

void references_finish(Reader *reader) {
  references_check_unused(reader, 0);
  for (size_t index = 0; index < reader->held_references.count; index++)
    reader->globals.items[reader->held_references.items[index].function]->symbol.references++;
}
