#include "analysis/read/bitstream_functions.h"

#include "analysis/read/bitstream.h"

enum { BLOCK_SYMBOLS = 14 };
enum {
  MODULE_VERSION = 1,
  MODULE_VARIABLE = 7,
  MODULE_FUNCTION = 8,
  MODULE_OLD_ALIAS = 9,
  MODULE_ALIAS = 14,
  MODULE_IFUNC = 15
};
enum { SYMBOL_ENTRY = 1, SYMBOL_FUNCTION_ENTRY = 3 };

// From this version on, a global's record starts with its name's place in the string table. Before
// it, names are in the module's symbol table.
enum { STRING_TABLE_VERSION = 2 };

typedef struct {
  Text name;
  uint64_t name_offset;
  uint64_t name_size;
  bool is_function;
  bool has_body;
} Global;

typedef struct {
  Bitstream cursor;
  uint64_t version;
  ARRAY(Global) globals; // By value number.
  ARRAY(uint64_t) body_bits;
  Text strings;
  Arena *arena;
} Outline;

static void outline_free(Outline *outline) {
  bitstream_free(&outline->cursor);
  array_free(&outline->globals);
  array_free(&outline->body_bits);
}

static bool read_module_record(Outline *outline, Error *error) {
  BitstreamRecord record = bitstream_read_record(&outline->cursor);
  uint32_t code = record.code;
  if (code == MODULE_VERSION && record.count > 0)
    outline->version = record.operands[0];
  if ((code < MODULE_VARIABLE || code > MODULE_OLD_ALIAS) && code != MODULE_ALIAS &&
      code != MODULE_IFUNC)
    return true;
  size_t first = outline->version >= STRING_TABLE_VERSION ? 2 : 0;
  if (record.count < first + 3) {
    bitstream_fail(&outline->cursor, "a global's record is too short");
    return true;
  }
  Global global = {.name_offset = first ? record.operands[0] : 0,
                   .name_size = first ? record.operands[1] : 0,
                   .is_function = code == MODULE_FUNCTION,
                   .has_body = code == MODULE_FUNCTION && record.operands[first + 2] == 0};
  return ARRAY_PUSH(&outline->globals, global, error);
}

static bool read_symbol(Outline *outline, Error *error) {
  BitstreamRecord record = bitstream_read_record(&outline->cursor);
  if ((record.code != SYMBOL_ENTRY && record.code != SYMBOL_FUNCTION_ENTRY) || record.count == 0 ||
      record.operands[0] >= outline->globals.count)
    return true;
  return bitstream_record_text(&record, record.code == SYMBOL_ENTRY ? 1 : 2, outline->arena,
                               &outline->globals.items[record.operands[0]].name, error);
}

static bool read_record(Outline *outline, Error *error) {
  if (outline->cursor.block.id == BLOCK_MODULE)
    return read_module_record(outline, error);
  if (outline->cursor.block.id == BLOCK_SYMBOLS)
    return read_symbol(outline, error);
  Text blob = bitstream_read_record(&outline->cursor).blob;
  if (blob.data)
    outline->strings = blob;
  return true;
}

// The string table may lie past the unit, after other modules that share it.
static bool read_block(Outline *outline, const Input *input, Error *error) {
  Bitstream *cursor = &outline->cursor;
  uint32_t id = cursor->next_block_id;
  uint64_t start = cursor->bits.position;
  bool wanted = cursor->depth == 0
                    ? (id == BLOCK_MODULE && start / 8 < input->end) || id == BLOCK_STRING_TABLE
                    : id == BLOCK_SYMBOLS && outline->version < STRING_TABLE_VERSION;
  if (wanted)
    bitstream_enter_block(cursor);
  else
    bitstream_skip_block(cursor);
  return id != BLOCK_FUNCTION ||
         ARRAY_PUSH(&outline->body_bits, cursor->bits.position - start, error);
}

static bool read_outline(Outline *outline, const Input *input, Error *error) {
  Bitstream *cursor = &outline->cursor;
  bitstream_open(cursor, input->stream, input->begin, input->stream.size);
  for (BitstreamEntry entry;
       !outline->strings.data && (entry = bitstream_next(cursor)) != ENTRY_STOP;)
    if ((entry == ENTRY_BLOCK && !read_block(outline, input, error)) ||
        (entry == ENTRY_RECORD && !read_record(outline, error)))
      return false;
  return bitstream_check(cursor, error);
}

static bool resolve_name(const Outline *outline, Global *global, Error *error) {
  if (global->name_size == 0)
    return true;
  global->name = text_slice(text_from(outline->strings, global->name_offset), 0, global->name_size);
  return global->name.size == global->name_size ||
         FAIL(error, ERROR_BAD_BITSTREAM,
              "a name lies outside the string table, or that is missing");
}

// Variables, aliases and ifuncs are numbered before functions.
static bool name_globals(Outline *outline, Error *error) {
  size_t unnamed = 0;
  for (size_t i = 0; i < outline->globals.count; i++) {
    Global *global = &outline->globals.items[i];
    if (!resolve_name(outline, global, error))
      return false;
    unnamed += !global->is_function && global->name.size == 0;
  }
  for (size_t i = 0; i < outline->globals.count; i++) {
    Global *global = &outline->globals.items[i];
    if (!global->is_function || global->name.size > 0)
      continue;
    const char *label = arena_printf(outline->arena, error, "@%zu", unnamed++);
    if (!label)
      return false;
    global->name = text_of(label);
  }
  return true;
}

bool bitstream_functions(const Input *input, Arena *arena, const FunctionBody **bodies,
                         size_t *count, Error *error) {
  SCOPED(outline_free) Outline outline = {.arena = arena};
  if (!read_outline(&outline, input, error) || !name_globals(&outline, error))
    return false;
  FunctionBody *found = ARENA_NEW(arena, FunctionBody, outline.body_bits.count, error);
  if (!found)
    return false;
  *bodies = found;
  *count = 0;
  for (size_t i = 0; i < outline.globals.count; i++) {
    const Global *global = &outline.globals.items[i];
    if (global->has_body && *count < outline.body_bits.count)
      found[*count] = (FunctionBody){global->name, outline.body_bits.items[*count]};
    *count += global->has_body;
  }
  return *count == outline.body_bits.count ||
         FAIL(error, ERROR_BAD_BITSTREAM, "the module defines %zu functions, and has %zu bodies",
              *count, outline.body_bits.count);
}
