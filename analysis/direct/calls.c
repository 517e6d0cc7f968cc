// call, invoke and callbr, and what LLVM's reader does to the calls of some intrinsics.
#include "analysis/direct/instructions.h"
#include "analysis/direct/operands.h"

// Bits of the field that also has the calling convention.
enum { INVOKE_HAS_TYPE = 1 << 13, CALL_HAS_TYPE = 1 << 15, CALL_HAS_MATH_FLAGS = 1 << 17 };

// In a bundle, this comes in place of a value, and the number of some metadata follows.
#define BUNDLE_METADATA 0x80000000U

// A longer chain of casts is left to LLVM. That also ends a cycle, which dead code may have.
enum { MAX_CASTS_FOLLOWED = 64 };

static void take_metadata(Reader *reader) {
  take(reader);
  add_operand(reader, OPERAND_METADATA, CLASS_OTHER);
}

// Its operands stay in the body, where the call that follows takes them for its own.
void read_operand_bundle(Reader *reader) {
  take(reader); // The tag.
  while (has_field(reader)) {
    if (reader->record.operands[reader->position] == BUNDLE_METADATA) {
      take(reader);
      take_metadata(reader);
      continue;
    }
    Use use = find_value(reader, take_value_number(reader), NULL);
    const Global *global = global_of(reader, use.value);
    // Objective-C's calls name an intrinsic here, where nothing else may take its address.
    if (global && global->calls == CALLS_INTRINSIC)
      add_operand(reader, OPERAND_GLOBAL, CLASS_POINTER);
    else
      add_use(reader, use);
  }
}

// Gives the callee if it is a global.
static const Global *take_callee(Reader *reader, const IrType *signature) {
  Use callee = find_value(reader, take_value_number(reader), NULL);
  require(reader, callee.type->kind == IR_POINTER, "a callee is not a pointer");
  Global *global = global_of(reader, callee.value);
  if (!global && callee.value->kind != OPERAND_ASSEMBLY) {
    add_use(reader, callee);
    return NULL;
  }
  add_operand(reader, callee.value->kind, CLASS_POINTER);
  if (!global)
    return NULL;
  references_add_function(reader, global);
  reader->instruction.callee = &global->symbol;
  reader->instruction.calls_as_declared =
      global->kind == GLOBAL_FUNCTION && global->content == signature;
  require(reader, global->calls == CALLS_ORDINARY || reader->instruction.calls_as_declared,
          "an intrinsic is called with another type than its own");
  return global;
}

typedef struct {
  const IrType *result;
  CallHandling handling;
  Use last_argument;
} Call;

// Reads the rest of the record: the function's type, the callee and the arguments.
static Call take_call(Reader *reader) {
  const IrType *signature = take_type(reader);
  if (!require(reader, signature->kind == IR_FUNCTION, "a call has no function's type"))
    return (Call){.result = &invalid_type};
  const Global *callee = take_callee(reader, signature);
  Call call = {.result = signature->members[0],
               .handling = callee ? callee->calls : CALLS_ORDINARY,
               .last_argument.value = &invalid_value};
  uint64_t literals = callee ? callee->literal_arguments : 0;
  size_t first = reader->body.operands.count;
  for (size_t index = 1; index < signature->member_count && is_sure(reader);
       index++, literals >>= 1) {
    if (signature->members[index]->kind == IR_METADATA) {
      require(reader, call.handling != CALLS_ORDINARY, "metadata is passed to a plain function");
      take_metadata(reader);
      continue;
    }
    call.last_argument = take_operand_of(reader, signature->members[index]);
    OperandKind kind = call.last_argument.value->kind;
    require(reader, !(literals & 1) || kind == OPERAND_INTEGER || kind == OPERAND_REAL,
            "an intrinsic needs a literal, and has another value");
  }
  while (signature->variant && has_field(reader))
    take_operand(reader);
  reader->instruction.argument_count = (uint32_t)(reader->body.operands.count - first);
  return call;
}

// The marker keeps its pointer, which is an instruction whenever the marker itself is kept.
static void drop_size_of_marker(Reader *reader, Use pointer) {
  Body *body = &reader->body;
  require(reader, !pointer.value->names_function, "a function has a lifetime");
  body->operands.count--;
  body->operands.items[body->operands.count - 1] = (Operand){OPERAND_INSTRUCTION, CLASS_POINTER};
  reader->instruction.argument_count--;
  LifetimeMarker marker = {(uint32_t)body->instructions.count, pointer.number};
  (void)ARRAY_PUSH(&reader->markers, marker, reader->error);
}

void read_call(Reader *reader) {
  bool has_bundles = reader->body.operands.count != reader->instruction.first_operand;
  take(reader); // The attributes.
  uint64_t flags = take(reader);
  require(reader, flags & CALL_HAS_TYPE, "a call does not give its type");
  if (flags & CALL_HAS_MATH_FLAGS)
    take(reader);
  Call call = take_call(reader);
  require(reader, !(flags & CALL_HAS_MATH_FLAGS) || call.result->kind >= IR_REAL,
          "a call has flags that do not suit it");
  if (!is_sure(reader) || !require(reader, call.handling <= CALLS_INTRINSIC || !has_bundles,
                                   "an old intrinsic has a bundle"))
    return;
  if (call.handling == CALLS_DEBUG) {
    require(reader, fields_left(reader) == 0, "a record is too long");
    reader->body.operands.count = reader->instruction.first_operand;
    reader->instruction = (Instruction){.first_operand = reader->instruction.first_operand};
    return;
  }
  if (call.handling == CALLS_OLD_LIFETIME)
    drop_size_of_marker(reader, call.last_argument);
  end_instruction_as(reader, OPCODE_Call, (IrValue){.type = call.result, .form = FORM_CALL});
}

void read_invoke(Reader *reader) {
  take(reader); // The attributes.
  require(reader, take(reader) & INVOKE_HAS_TYPE, "a call does not give its type");
  take_successor(reader);
  take_successor(reader);
  reader->blocks.items[reader->block].unwinds = true;
  Call call = take_call(reader);
  // Few intrinsics can be invoked, and only the verifier knows which.
  require(reader, call.handling == CALLS_ORDINARY, "an intrinsic is invoked");
  end_instruction_as(reader, OPCODE_Invoke, (IrValue){.type = call.result, .form = FORM_INVOKE});
}

void read_call_branch(Reader *reader) {
  // Until LLVM 15 the targets were arguments too, which LLVM's reader takes out.
  require(reader, reader->producer >= 15, "a callbr has its old form");
  take(reader); // The attributes.
  require(reader, take(reader) & CALL_HAS_TYPE, "a call does not give its type");
  take_successor(reader);
  for (uint64_t targets = take(reader); targets > 0 && is_sure(reader); targets--)
    take_successor(reader);
  size_t callee = reader->body.operands.count;
  Call call = take_call(reader);
  require(reader, is_sure(reader) && reader->body.operands.items[callee].kind == OPERAND_ASSEMBLY,
          "a callbr is not of inline assembly");
  end_instruction_as(reader, OPCODE_CallBr, (IrValue){.type = call.result, .form = FORM_CALL});
}

static bool is_on_alloca(Reader *reader, uint32_t pointer) {
  const IrValue *value = value_at(reader, pointer);
  for (unsigned step = 0; step < MAX_CASTS_FOLLOWED && value->form == FORM_POINTER_CAST; step++)
    value = value_at(reader, value->link);
  // LLVM also looks through a call that returns its argument, which only an attribute shows.
  require(reader,
          value->form != FORM_POINTER_CAST && value->form != FORM_CALL &&
              value->form != FORM_INVOKE,
          "a lifetime marker may or may not be on an alloca");
  return value->form == FORM_ALLOCA;
}

void drop_stray_markers(Reader *reader) {
  if (reader->markers.count == 0)
    return;
  Body *body = &reader->body;
  const LifetimeMarker *marker = reader->markers.items;
  const LifetimeMarker *end = marker + reader->markers.count;
  size_t kept = marker->instruction;
  for (size_t index = kept; index < body->instructions.count; index++) {
    bool is_marker = marker < end && marker->instruction == index;
    if (!is_marker || is_on_alloca(reader, marker->pointer))
      body->instructions.items[kept++] = body->instructions.items[index];
    marker += is_marker;
  }
  body->instructions.count = kept;
}
