// The instructions that make addresses and use them.
#include "analysis/direct/instructions.h"
#include "analysis/direct/operands.h"

enum { ALLOCA_GIVES_ITS_CONTENT = 1 << 6, MAX_ALIGNMENT_CODE = 33 };

// Atomic orderings, as bitcode numbers them, and the sets of them that instructions allow.
enum { UNORDERED = 1, MONOTONIC, ACQUIRE, RELEASE, ACQUIRE_RELEASE, SEQUENTIAL };
enum {
  FENCE_ORDERINGS = 1 << ACQUIRE | 1 << RELEASE | 1 << ACQUIRE_RELEASE | 1 << SEQUENTIAL,
  UPDATE_ORDERINGS = FENCE_ORDERINGS | 1 << MONOTONIC,
  LOAD_ORDERINGS = 1 << UNORDERED | 1 << MONOTONIC | 1 << ACQUIRE | 1 << SEQUENTIAL,
  STORE_ORDERINGS = 1 << UNORDERED | 1 << MONOTONIC | 1 << RELEASE | 1 << SEQUENTIAL,
};

static void take_address(Reader *reader) {
  require(reader, take_operand(reader).type->kind == IR_POINTER, "an address is not a pointer");
}

static void take_alignment(Reader *reader) {
  require(reader, take(reader) <= MAX_ALIGNMENT_CODE, "an alignment is too large");
}

static void take_flag(Reader *reader) {
  require(reader, take(reader) <= 1, "a flag is neither on nor off");
}

static void take_ordering(Reader *reader, unsigned allowed) {
  uint64_t ordering = take(reader);
  require(reader, ordering <= SEQUENTIAL && allowed >> ordering & 1, "an ordering is not valid");
}

static void take_ordering_and_scope(Reader *reader, unsigned allowed) {
  take_ordering(reader, allowed);
  take(reader);
}

static const IrType *check_sized(Reader *reader, const IrType *type) {
  require(reader, type->is_sized, "a type in memory has no size");
  return type;
}

static void check_atomic(Reader *reader, const IrType *type) {
  const IrType *scalar = type->scalar;
  bool is_number = scalar->kind == IR_INTEGER || scalar->kind == IR_REAL;
  require(reader,
          scalar->kind == IR_POINTER ||
              (is_number && scalar->size >= 8 && (scalar->size & (scalar->size - 1)) == 0),
          "an atomic access does not suit its type");
}

void read_alloca(Reader *reader) {
  check_sized(reader, take_type(reader));
  const IrType *count = take_type(reader);
  // Unlike other operands, the count goes by its own number.
  add_use(reader, find_value(reader, take_32(reader), count));
  require(reader, count->kind == IR_INTEGER && (take(reader) & ALLOCA_GIVES_ITS_CONTENT),
          "an alloca is not valid");
  const IrType *pointer = type_pointer(reader, take_optional(reader, reader->alloca_space));
  end_instruction(reader, OPCODE_Alloca, pointer);
  set_form(reader, FORM_ALLOCA, 0);
}

void read_gep(Reader *reader) {
  take(reader); // The flags.
  const IrType *indexed = check_sized(reader, take_type(reader));
  Use base = take_operand(reader);
  require(reader, base.type->scalar->kind == IR_POINTER, "an address is not a pointer");
  const IrType *type = base.type;
  bool is_all_zero = true;
  for (bool is_first = true; has_field(reader); is_first = false) {
    Use use = take_operand(reader);
    const IrValue *index = value_of(reader, use);
    require(reader, use.type->scalar->kind == IR_INTEGER, "an index is not an integer");
    if (use.type->kind == IR_VECTOR) {
      require(reader, type->kind != IR_VECTOR || have_same_lanes(type, use.type),
              "a getelementptr's vectors differ in length");
      type = type_with_lanes_of(reader, use.type, base.type->scalar);
    }
    is_all_zero &= index->form == FORM_NUMBER && index->link == 0;
    if (!is_first)
      indexed = type_indexed(reader, indexed, index);
  }
  end_instruction(reader, OPCODE_GetElementPtr, type);
  if (is_all_zero)
    set_form(reader, FORM_POINTER_CAST, base.number);
}

static const IrType *take_load(Reader *reader) {
  take_address(reader);
  const IrType *type = check_sized(reader, take_type(reader));
  take_alignment(reader);
  take_flag(reader);
  return type;
}

void read_load(Reader *reader) {
  end_instruction(reader, OPCODE_Load, take_load(reader));
}

void read_atomic_load(Reader *reader) {
  const IrType *type = take_load(reader);
  check_atomic(reader, type);
  take_ordering_and_scope(reader, LOAD_ORDERINGS);
  end_instruction(reader, OPCODE_Load, type);
}

static const IrType *take_store(Reader *reader) {
  take_address(reader);
  const IrType *type = check_sized(reader, take_operand(reader).type);
  take_alignment(reader);
  take_flag(reader);
  return type;
}

void read_store(Reader *reader) {
  take_store(reader);
  end_instruction(reader, OPCODE_Store, reader->void_type);
}

void read_atomic_store(Reader *reader) {
  check_atomic(reader, take_store(reader));
  take_ordering_and_scope(reader, STORE_ORDERINGS);
  end_instruction(reader, OPCODE_Store, reader->void_type);
}

void read_compare_exchange(Reader *reader) {
  take_address(reader);
  const IrType *type = take_operand(reader).type;
  take_operand_of(reader, type);
  check_atomic(reader, type);
  require(reader, type->kind == IR_INTEGER || type->kind == IR_POINTER,
          "an atomic access does not suit its type");
  take_flag(reader);
  take_ordering_and_scope(reader, UPDATE_ORDERINGS);
  take_ordering(reader, LOAD_ORDERINGS & UPDATE_ORDERINGS);
  take_flag(reader);
  take_alignment(reader);
  end_instruction(reader, OPCODE_AtomicCmpXchg, type_pair(reader, type, reader->boolean_type));
}

void read_atomic_update(Reader *reader) {
  // The operations by their numbers: xchg takes any type, these take reals, and the rest integers.
  enum { EXCHANGE = 0, ON_REALS = 0xF << 11 | 0x3 << 19, OPERATION_COUNT = 21 };
  take_address(reader);
  const IrType *type = take_operand(reader).type;
  uint64_t operation = take(reader);
  check_atomic(reader, type);
  if (require(reader, operation < OPERATION_COUNT, "an atomic operation is unknown"))
    require(reader,
            ON_REALS >> operation & 1
                ? type->scalar->kind == IR_REAL
                : type->kind == IR_INTEGER || (operation == EXCHANGE && type->kind != IR_VECTOR),
            "an atomic access does not suit its type");
  take_flag(reader);
  take_ordering_and_scope(reader, UPDATE_ORDERINGS);
  take_alignment(reader);
  end_instruction(reader, OPCODE_AtomicRMW, type);
}

void read_fence(Reader *reader) {
  take_ordering_and_scope(reader, FENCE_ORDERINGS);
  end_instruction(reader, OPCODE_Fence, reader->void_type);
}

void read_variadic_argument(Reader *reader) {
  take_operand_of(reader, take_type(reader));
  end_instruction(reader, OPCODE_VAArg, check_sized(reader, take_type(reader)));
}
