#include "analysis/direct/globals.h"

#include "analysis/direct/attributes.h"
#include "analysis/direct/intrinsics.h"
#include "analysis/direct/references.h"
#include "analysis/direct/types.h"

#include <xxhash.h>

// Linkages as bitcode numbers them, each as a bit of a set.
enum {
  EXTERNAL = 1 << 0,
  APPENDING = 1 << 2,
  LOCAL = 1 << 3 | 1 << 9,
  EXTERNAL_WEAK = 1 << 7,
  COMMON = 1 << 8,
  AVAILABLE_EXTERNALLY = 1 << 12,
  WEAK_OR_LINK_ONCE = 0xF << 16,
};

// The places of fields in the records, counted after the name and the type.
enum { VARIABLE_FLAGS, VARIABLE_INITIALIZER, VARIABLE_LINKAGE };
enum { VARIABLE_GIVES_ITS_CONTENT = 2, VARIABLE_SPACE_SHIFT = 2 };
enum {
  FUNCTION_IS_DECLARATION = 1,
  FUNCTION_LINKAGE = 2,
  FUNCTION_ATTRIBUTES = 3,
  FUNCTION_PROLOGUE = 9,
  FUNCTION_COMDAT = 11,
  FUNCTION_PREFIX = 12,
  FUNCTION_PERSONALITY = 13,
  FUNCTION_SPACE = 15,
};
enum { ALIAS_SPACE, ALIAS_TARGET, ALIAS_LINKAGE };

// A record may leave out its last fields where they are 0.
static uint64_t field(const Reader *reader, size_t place) {
  return place < fields_left(reader) ? reader->field[place] : 0;
}

static Text take_name(Reader *reader) {
  uint64_t offset = take(reader);
  uint64_t size = take(reader);
  if (!require(reader, offset <= reader->strings.size && size <= reader->strings.size - offset,
               "a name is outside the string table") ||
      size == 0)
    return TEXT("");
  // LLVM would rename the second of two globals with one name. A hash will do to find them.
  Text name = text_slice(reader->strings, offset, offset + size);
  uint64_t hash = XXH3_64bits(name.data, name.size);
  size_t known = reader->names.keys.count;
  size_t number = 0;
  if (interner_add(&reader->names, KEY_OF(hash), &number, reader->error))
    require(reader, number == known && !memchr(name.data, '\0', name.size), "a name is not valid");
  return name;
}

static void set_linkage(Reader *reader, Global *global, uint64_t code) {
  unsigned linkage = code < 32 ? 1U << code : 0;
  unsigned allowed = EXTERNAL | LOCAL | AVAILABLE_EXTERNALLY | WEAK_OR_LINK_ONCE;
  if (global->is_declaration)
    allowed = EXTERNAL | EXTERNAL_WEAK;
  else if (global->kind == GLOBAL_VARIABLE)
    allowed |= APPENDING | COMMON;
  require(reader, linkage & allowed, "a linkage does not suit its global");
  global->is_list = linkage == APPENDING;
  global->symbol.is_visible = !(linkage & LOCAL);
}

static bool is_only_for_intrinsics(const IrType *signature) {
  for (size_t index = 0; index < signature->member_count; index++) {
    IrKind kind = signature->members[index]->kind;
    if (kind == IR_METADATA || kind == IR_TOKEN || kind == IR_AMX)
      return true;
  }
  return false;
}

// These three give the global's address space.
static uint64_t read_variable(Reader *reader, Global *global) {
  uint64_t flags = field(reader, VARIABLE_FLAGS);
  require(reader, (flags & VARIABLE_GIVES_ITS_CONTENT) && global->content->kind > IR_TOKEN,
          "a variable has no valid type");
  global->operands[0] = field(reader, VARIABLE_INITIALIZER);
  global->is_declaration = global->operands[0] == 0;
  set_linkage(reader, global, field(reader, VARIABLE_LINKAGE));
  return flags >> VARIABLE_SPACE_SHIFT;
}

static uint64_t read_function(Reader *reader, Global *global) {
  if (!require(reader, global->content->kind == IR_FUNCTION && fields_left(reader) > FUNCTION_SPACE,
               "a function's record is not valid"))
    return 0;
  global->is_declaration = field(reader, FUNCTION_IS_DECLARATION) != 0;
  global->symbol.has_body = !global->is_declaration;
  global->operands[0] = field(reader, FUNCTION_PROLOGUE);
  global->operands[1] = field(reader, FUNCTION_PREFIX);
  global->operands[PERSONALITY_OPERAND] = field(reader, FUNCTION_PERSONALITY);
  require(reader,
          !global->is_declaration ||
              !(global->operands[0] | global->operands[1] | global->operands[2]),
          "a declaration has a prologue, a prefix or a personality");
  require(reader, field(reader, FUNCTION_COMDAT) <= reader->comdat_count, "a comdat is missing");
  set_linkage(reader, global, field(reader, FUNCTION_LINKAGE));
  intrinsic_classify(reader, global);
  bool is_intrinsic = global->calls != CALLS_ORDINARY;
  attributes_check(reader, field(reader, FUNCTION_ATTRIBUTES), global->content->member_count - 1,
                   is_intrinsic);
  require(reader, is_intrinsic || !is_only_for_intrinsics(global->content),
          "a plain function has a type that only an intrinsic may");
  return field(reader, FUNCTION_SPACE);
}

static uint64_t read_alias(Reader *reader, Global *global) {
  global->operands[0] = smaller(field(reader, ALIAS_TARGET), UINT32_MAX) + 1;
  set_linkage(reader, global, field(reader, ALIAS_LINKAGE));
  return field(reader, ALIAS_SPACE);
}

void global_read(Reader *reader, GlobalKind kind) {
  Global *global = ARENA_NEW(reader->results, Global, 1, reader->error);
  size_t number = reader->globals.count;
  if (!global || !require(reader, number == reader->values.count, "a global follows constants") ||
      !ARRAY_PUSH(&reader->globals, global, reader->error))
    return;
  global->kind = kind;
  global->symbol.name = take_name(reader);
  global->content = take_type(reader);
  require(reader, fields_left(reader) > ALIAS_LINKAGE, "a record is too short");
  uint64_t space = 0;
  if (kind == GLOBAL_FUNCTION)
    space = read_function(reader, global);
  else
    space = kind == GLOBAL_VARIABLE ? read_variable(reader, global) : read_alias(reader, global);
  add_value(reader, (IrValue){.type = type_pointer(reader, space),
                              .identity = number,
                              .link = (uint32_t)number,
                              .kind = OPERAND_GLOBAL,
                              .form = FORM_GLOBAL,
                              .names_function = kind == GLOBAL_FUNCTION || global->is_list});
}

// `address` is the type of the global itself.
static bool suits_global(const Reader *reader, const Global *global, const IrType *address,
                         const IrValue *operand) {
  const Global *target = global_of(reader, operand);
  if (global->kind == GLOBAL_VARIABLE)
    return operand->type == global->content;
  if (target ? target->is_declaration || target == global : operand->form != FORM_COMPOUND)
    return false;
  if (global->kind == GLOBAL_ALIAS)
    return operand->type == address;
  return target && target->kind == GLOBAL_FUNCTION &&
         target->content->members[0]->kind == IR_POINTER;
}

void globals_resolve(Reader *reader) {
  for (size_t number = 0; number < reader->globals.count && is_sure(reader); number++) {
    Global *global = reader->globals.items[number];
    if (global->kind != GLOBAL_FUNCTION && !global->is_declaration)
      require(reader,
              suits_global(reader, global, reader->values.items[number].type,
                           value_at(reader, global->operands[0] - 1)),
              "a global is set to a value that does not suit it");
    if (!global->symbol.has_body)
      references_start(reader, global);
  }
}
