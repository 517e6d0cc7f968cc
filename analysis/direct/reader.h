// The state that the parts of the direct reader share.
//
// Failure is sticky, as in the cursor below it. After the first doubt, whatever gives a type or a
// value gives an invalid one that is safe to look at, and the loops over records stop. So a record
// is read as a plain list of steps, and only an index or a pointer needs a test before its use.
#pragma once

#include "analysis/census/module_census.h"
#include "analysis/read/bitstream.h"

// The blocks that only this reader looks into.
enum { BLOCK_ATTRIBUTE_LISTS = 9, BLOCK_ATTRIBUTE_GROUPS = 10, BLOCK_TYPES = 17 };

typedef enum {
  IR_INVALID,
  IR_VOID,
  IR_FUNCTION,
  IR_LABEL,
  IR_METADATA,
  // A value can have any of the rest.
  IR_TOKEN,
  IR_INTEGER,
  IR_REAL,
  IR_POINTER,
  IR_VECTOR,
  IR_ARRAY,
  IR_STRUCT,
  IR_AMX,
  IR_TARGET,
} IrKind;

// Equal types are one object. All pointers of an address space are equal, as they are to LLVM.
typedef struct IrType {
  IrKind kind;
  TypeClass class;
  const struct IrType *scalar; // A vector's element, and else the type itself.
  uint64_t size; // A number's bits, a pointer's address space, or a vector's or array's length.
  // Whether a vector is scalable, a struct packed or a function variadic. For a real number, its
  // record's code, since two formats can have one size.
  unsigned variant;
  bool is_named;
  bool is_sized;
  // The element, the fields, or a function's result and then its parameters.
  const struct IrType **members;
  size_t member_count;
  uint64_t identity; // A hash of all the above.
} IrType;

// What else the reader must remember of a value.
typedef enum {
  FORM_PLAIN,
  FORM_UNDEFINED, // undef or poison.
  FORM_NUMBER,    // An integer, or a vector of equal ones. `link` has it, up to UINT32_MAX.
  FORM_GLOBAL,    // `link` is its place in `globals`.
  FORM_COMPOUND,  // A constant that is made of others. `link` is its place in `compounds`.
  FORM_EXPANDED,  // A compound that LLVM no longer has. Each use of it becomes instructions.
  FORM_ASSEMBLY_WITH_LABELS, // Its constraints name the targets of a callbr.
  FORM_ALLOCA,               //
  FORM_POINTER_CAST,         // An instruction that gives the same address as the value `link`.
  FORM_CALL,                 // The result of a call or callbr.
  FORM_INVOKE,               // The result of an invoke, which exists only along its normal edge.
} Form;

typedef struct {
  const IrType *type;
  uint64_t identity; // Of a constant. It is the same for those that LLVM makes one object.
  uint32_t link;
  uint32_t block;      // Of an instruction.
  uint16_t kind;       // An OperandKind.
  uint16_t form;       // A Form.
  bool names_function; // It is a function or a list, or is a constant with one inside.
} IrValue;

typedef enum { GLOBAL_VARIABLE, GLOBAL_FUNCTION, GLOBAL_ALIAS, GLOBAL_IFUNC } GlobalKind;

// What LLVM's reader does to the calls of a function.
typedef enum {
  CALLS_ORDINARY,
  CALLS_INTRINSIC,    // They stay as they are.
  CALLS_LIFETIME,     // They stay too, and must be on an alloca.
  CALLS_DEBUG,        // They become debug records, which are not instructions.
  CALLS_OLD_LIFETIME, // They lose their size, and go altogether unless they are on an alloca.
} CallHandling;

typedef struct {
  Symbol symbol;
  GlobalKind kind;
  const IrType *content; // A variable's type, or a function's.
  bool is_declaration;
  bool is_in_constant;
  bool is_list; // It is one of LLVM's own lists, such as llvm.used, which nothing may refer to.
  bool needs_variadic_caller;
  CallHandling calls;
  uint64_t literal_arguments; // A bit for each argument of an intrinsic that must be a literal.
  // Value numbers plus 1, or 0. A function has its prologue, prefix and personality here; the other
  // kinds have what they are set to.
  uint64_t operands[3];
} Global;

enum { PERSONALITY_OPERAND = 2 };

// What a function or call must be like to have some attributes.
typedef struct {
  uint32_t parameters; // At least so many.
  bool intrinsic;
} AttributeNeeds;

typedef struct {
  uint32_t code;          // Of its record.
  uint32_t operation;     // The record's number for a cast, for arithmetic or for a comparison.
  uint32_t opcode;        // Of the instruction that does the same. It is set on settling.
  const IrType *source;   // What a getelementptr steps through.
  uint32_t first_operand; // In `compound_operands`.
  uint32_t operand_count;
  uint32_t operands_settled;
  enum { COMPOUND_READ, COMPOUND_SETTLING, COMPOUND_SETTLED } state;
  bool has_function_operand;
  uint64_t last_expansion; // The `expansion_number` under which it was last expanded, or 0.
  uint32_t last_user;      // The `user_number` under which it was last reached, or 0.
} Compound;

// A constant's operand that is a function. It is kept so that two readers' counts can be joined.
typedef struct {
  uint64_t constant; // Its identity.
  uint32_t function; // Its place in `globals`.
} HeldReference;

// An operand that can be checked only when the whole function is known.
typedef struct {
  const IrType *type;
  uint32_t value;
  uint32_t block;     // Where the value is needed. For a phi, that is the end of a predecessor.
  uint32_t phi_block; // 0 unless the user is a phi, which the entry block cannot have.
} LateUse;

// What the checks need to know of a block.
typedef struct {
  uint8_t first_opcode; // After the phis.
  uint8_t terminator;
  bool unwinds;            // Its last edge is the way of an exception.
  uint32_t catch_switch;   // The value number of its catchswitch, or of its catchpad's.
  uint32_t entries;        // Edges into it from blocks that it does not dominate.
  uint64_t predecessors;   // The sum of edge_print over the edges into it.
  uint64_t phi_sources;    // The same sum over the blocks that each of its phis lists, or 0.
  uint32_t last_phi;       // The number plus 1 of the latest phi that listed this block,
  uint32_t last_phi_value; // and the value that it took from here.
} IrBlock;

// A phi's operand that is expanded. Its instructions go in a new block on the edge.
typedef struct {
  uint32_t from;
  uint32_t to;
  uint32_t value;
} EdgeExpansion;

typedef struct {
  uint32_t instruction;
  uint32_t pointer;
} LifetimeMarker;

typedef struct {
  Bitstream cursor;
  Error *error;
  // The current record: its code, and those of its fields that are still to be read.
  uint32_t code;
  const uint64_t *field;
  const uint64_t *fields_end;

  // The module's tables.
  Arena *results; // Holds the globals, as the census points to their symbols.
  Arena arena;    // Holds the types.
  Text strings;
  unsigned producer; // LLVM's major version.
  uint64_t alloca_space;
  Interner type_identities;
  ARRAY(IrType *) distinct_types;
  ARRAY(IrType *) types; // By their numbers in the file.
  ARRAY(const IrType *) new_members;
  const IrType *void_type, *boolean_type, *token_type, *pointer_type, *default_constant_type;
  Interner names;
  ARRAY(AttributeNeeds) attribute_groups; // Bitcode numbers these two from 1.
  ARRAY(AttributeNeeds) attribute_lists;
  uint64_t comdat_count;
  ARRAY(Global *) globals;
  bool is_at_body; // Between functions: whether the next entry is one.

  // The globals, the module's constants, and then the values of the function that is being read.
  ARRAY(IrValue) values;
  ARRAY(Compound) compounds;
  ARRAY(uint32_t) compound_operands;
  ARRAY(uint32_t) pending; // The stack of whichever walk over constants is under way.

  // For counting references. Each global in turn is the user of the constants that it holds.
  Global *user;
  uint32_t user_number;
  Interner counted; // The constants whose references have been counted.
  ARRAY(HeldReference) held_references;

  // The function that is being read.
  Body body;
  ARRAY(IrBlock) blocks;
  uint32_t block;             // The current one.
  bool has_location;          // Whether a debug location has come yet.
  bool is_past_phis;          // Of the current block.
  uint32_t first_operand;     // Of the instruction that is being read.
  ARRAY(uint32_t) expansions; // Those of its operands that LLVM turns into instructions.
  ARRAY(EdgeExpansion) edge_expansions;
  uint64_t expansion_number;
  ARRAY(LateUse) late_uses;
  ARRAY(LifetimeMarker) markers;
  ARRAY(uint64_t) cases; // The identities of the values of the switch that is being read.
} Reader;

extern const IrType invalid_type;
extern const IrValue invalid_value;

// Gives up on the module, unless the reader has done so already.
__attribute__((cold)) void doubt(Reader *reader, const char *what);

static inline bool is_sure(const Reader *reader) {
  return reader->error->code == ERROR_NONE;
}

// Gives the condition back. `what` says what is wrong if it is false.
static inline bool require(Reader *reader, bool condition, const char *what) {
  if (__builtin_expect(!condition, 0))
    doubt(reader, what);
  return condition;
}

// Moves to the next record or inner block, and reads it if it is a record. Gives ENTRY_STOP at the
// end of the current block, and after a doubt.
static inline BitstreamEntry next_entry(Reader *reader) {
  BitstreamEntry entry = ENTRY_ABBREVIATION;
  while (entry == ENTRY_ABBREVIATION)
    entry = bitstream_next(&reader->cursor);
  if (entry == ENTRY_RECORD) {
    BitstreamRecord record = bitstream_read_record(&reader->cursor);
    reader->code = record.code;
    reader->field = record.operands;
    reader->fields_end = record.count ? record.operands + record.count : record.operands;
  }
  require(reader, reader->cursor.error.code == ERROR_NONE, "the bitstream is damaged");
  return is_sure(reader) && entry != ENTRY_BLOCK_END ? entry : ENTRY_STOP;
}

// The same, for a block that holds only records.
static inline bool next_record(Reader *reader) {
  BitstreamEntry entry = next_entry(reader);
  require(reader, entry != ENTRY_BLOCK, "a block is out of place");
  return entry == ENTRY_RECORD;
}

static inline size_t fields_left(const Reader *reader) {
  return (size_t)(reader->fields_end - reader->field);
}

// For loops over the rest of a record.
static inline bool has_field(const Reader *reader) {
  return reader->field != reader->fields_end && is_sure(reader);
}

static inline uint64_t take(Reader *reader) {
  if (!require(reader, reader->field != reader->fields_end, "a record is too short"))
    return 0;
  return *reader->field++;
}

static inline uint64_t take_optional(Reader *reader, uint64_t fallback) {
  return fields_left(reader) ? take(reader) : fallback;
}

static inline uint32_t take_32(Reader *reader) {
  uint64_t field = take(reader);
  require(reader, field <= UINT32_MAX, "a number is too large");
  return (uint32_t)field;
}

static inline const IrType *take_type(Reader *reader) {
  uint64_t number = take(reader);
  return require(reader, number < reader->types.count, "a type is not in the table")
             ? reader->types.items[number]
             : &invalid_type;
}

// The pointer holds until the next value is added.
static inline const IrValue *value_at(Reader *reader, uint64_t number) {
  return require(reader, number < reader->values.count, "a value is not defined")
             ? &reader->values.items[number]
             : &invalid_value;
}

// Gives the next value's place, for the caller to fill. NULL after a doubt.
static inline IrValue *new_value(Reader *reader) {
  if (!require(reader, reader->values.count < INT32_MAX, "there are too many values") ||
      !ARRAY_RESERVE(&reader->values, reader->values.count + 1, reader->error))
    return NULL;
  return &reader->values.items[reader->values.count++];
}

static inline void add_value(Reader *reader, IrValue value) {
  IrValue *place = new_value(reader);
  if (place)
    *place = value;
}

// NULL if the value is not a global.
static inline Global *global_of(const Reader *reader, const IrValue *value) {
  return value->form == FORM_GLOBAL ? reader->globals.items[value->link] : NULL;
}
