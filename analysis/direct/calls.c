// call, invoke and callbr, and what LLVM's reader does to the calls of some intrinsics.
#include "analysis/direct/attributes.h"
#include "analysis/direct/instructions.h"
#include "analysis/direct/linked_llvm.h"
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
    if (*reader->field == BUNDLE_METADATA) {
      take(reader);
      take_metadata(reader);
      continue;
    }
    Use use = find_value(reader, take_value_number(reader), NULL);
    const Global *global = global_of(reader, value_of(reader, use));
    // Objective-C's calls name an intrinsic here, where nothing else may take its address.
    if (global && global->calls == CALLS_INTRINSIC)
      add_operand(reader, OPERAND_GLOBAL, CLASS_POINTER);
    else
      add_use(reader, use);
  }
}

typedef struct {
  uint64_t attributes;
  const IrType *signature;
  const Global *callee; // NULL unless it is a global.
  Use target;
  CallHandling handling;
  uint32_t argument_count;
  uint32_t last_argument; // The number of its value.
} Call;

static void take_callee(Reader *reader, Call *call) {
  Use use = find_value(reader, take_value_number(reader), NULL);
  require(reader, use.type->kind == IR_POINTER, "a callee is not a pointer");
  const IrValue *value = value_of(reader, use);
  Global *global = global_of(reader, value);
  call->callee = global;
  call->target = use;
  if (global || value->kind == OPERAND_ASSEMBLY)
    add_operand(reader, value->kind, CLASS_POINTER);
  else
    add_use(reader, use);
  if (!global)
    return;
  require(reader, !global->is_list, "one of LLVM's own lists is called");
  references_add_function(reader, global);
  call->handling = global->calls;
  require(reader, !global->needs_variadic_caller || reader->user->content->variant,
          "va_start is in a function that is not variadic");
  require(reader, global->calls == CALLS_ORDINARY || global->content == call->signature,
          "an intrinsic is called with another type than its own");
}

// Reads the rest of the record: the function's type, the callee and the arguments.
static bool take_call(Reader *reader, Call *call) {
  const IrType *signature = take_type(reader);
  if (!require(reader, signature->kind == IR_FUNCTION, "a call has no function's type"))
    return false;
  call->signature = signature;
  take_callee(reader, call);
  uint64_t literals = call->callee ? call->callee->literal_arguments : 0;
  size_t first = reader->body.operands.count;
  for (size_t index = 1; index < signature->member_count && is_sure(reader);
       index++, literals >>= 1) {
    if (signature->members[index]->kind == IR_METADATA) {
      require(reader, call->handling != CALLS_ORDINARY, "metadata is passed to a plain function");
      take_metadata(reader);
      continue;
    }
    Use argument = take_operand_of(reader, signature->members[index]);
    call->last_argument = argument.number;
    if (literals & 1)
      require(reader,
              value_of(reader, argument)->kind == OPERAND_INTEGER ||
                  value_of(reader, argument)->kind == OPERAND_REAL,
              "an intrinsic needs a literal, and has another value");
  }
  while (signature->variant && has_field(reader))
    take_operand(reader);
  call->argument_count = (uint32_t)(reader->body.operands.count - first);
  attributes_check(reader, call->attributes, call->argument_count,
                   call->handling != CALLS_ORDINARY);
  return is_sure(reader);
}

static void end_call(Reader *reader, unsigned opcode, const Call *call) {
  const IrType *result = call->signature->members[0];
  Instruction *instruction = end_instruction(reader, opcode, result);
  if (!instruction)
    return;
  instruction->argument_count = call->argument_count;
  if (call->callee) {
    instruction->callee = &call->callee->symbol;
    instruction->calls_as_declared =
        call->callee->kind == GLOBAL_FUNCTION && call->callee->content == call->signature;
  }
  if (result->kind != IR_VOID)
    set_form(reader, opcode == OPCODE_Invoke ? FORM_INVOKE : FORM_CALL, 0);
}

static void check_marker(Reader *reader, const Call *call) {
  const IrValue *pointer = value_of(reader, (Use){.number = call->last_argument});
  require(reader,
          pointer == &invalid_value || pointer->form == FORM_ALLOCA ||
              pointer->form == FORM_UNDEFINED,
          "a lifetime marker is not on an alloca");
}

// The marker keeps its pointer, which is an instruction whenever the marker itself is kept.
static void drop_size_of_marker(Reader *reader, Call *call) {
  Body *body = &reader->body;
  const IrValue *pointer = value_of(reader, (Use){.number = call->last_argument});
  require(reader, !pointer->names_function && !reader->expansions.count,
          "a lifetime marker is on an unusual constant");
  body->operands.count--;
  body->operands.items[body->operands.count - 1] = (Operand){OPERAND_INSTRUCTION, CLASS_POINTER};
  call->argument_count--;
  LifetimeMarker marker = {(uint32_t)body->instructions.count, call->last_argument};
  (void)ARRAY_PUSH(&reader->markers, marker, reader->error);
}

void read_call(Reader *reader) {
  bool has_bundles = reader->body.operands.count != reader->first_operand;
  Call call = {.attributes = take(reader)};
  uint64_t flags = take(reader);
  require(reader, flags & CALL_HAS_TYPE, "a call does not give its type");
  if (flags & CALL_HAS_MATH_FLAGS)
    take(reader);
  if (!take_call(reader, &call))
    return;
  require(reader,
          !(flags & CALL_HAS_MATH_FLAGS) || type_takes_math_flags(call.signature->members[0]),
          "a call has flags that do not suit it");
  require(reader, call.handling <= CALLS_INTRINSIC || !has_bundles, "a marker has a bundle");
  if (call.handling == CALLS_DEBUG) {
    require(reader, fields_left(reader) == 0, "a record is too long");
    reader->body.operands.count = reader->first_operand;
    return;
  }
  if (call.handling == CALLS_OLD_LIFETIME)
    drop_size_of_marker(reader, &call);
  else if (call.handling == CALLS_LIFETIME)
    check_marker(reader, &call);
  end_call(reader, OPCODE_Call, &call);
}

void read_invoke(Reader *reader) {
  Call call = {.attributes = take(reader)};
  require(reader, take(reader) & INVOKE_HAS_TYPE, "a call does not give its type");
  take_successor(reader);
  take_successor(reader);
  reader->blocks.items[reader->block].unwinds = true;
  if (take_call(reader, &call) &&
      require(reader, call.handling <= CALLS_INTRINSIC, "a marker is invoked"))
    end_call(reader, OPCODE_Invoke, &call);
}

// Until LLVM 15 the address of each target was an argument too. LLVM's reader takes those out.
static void drop_target_arguments(Reader *reader, Call *call, uint64_t targets) {
  Body *body = &reader->body;
  require(reader, targets <= call->argument_count && !BLOCK_ADDRESS_NAMES_ITS_FUNCTION,
          "a callbr has its old form");
  for (; targets > 0 && is_sure(reader); targets--, call->argument_count--)
    require(reader, body->operands.items[--body->operands.count].kind == OPERAND_OTHER_CONSTANT,
            "a callbr lacks the address of a target");
}

void read_call_branch(Reader *reader) {
  Call call = {.attributes = take(reader)};
  require(reader, take(reader) & CALL_HAS_TYPE, "a call does not give its type");
  take_successor(reader);
  uint64_t targets = take(reader);
  for (uint64_t index = 0; index < targets && is_sure(reader); index++)
    take_successor(reader);
  if (!take_call(reader, &call))
    return;
  const IrValue *assembly = value_of(reader, call.target);
  require(reader, assembly->kind == OPERAND_ASSEMBLY, "a callbr is not of inline assembly");
  if (assembly->form != FORM_ASSEMBLY_WITH_LABELS)
    drop_target_arguments(reader, &call, targets);
  end_call(reader, OPCODE_CallBr, &call);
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
