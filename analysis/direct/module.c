// The top level of the stream, and the module's own block.
#include "analysis/direct/module.h"

#include "analysis/direct/attributes.h"
#include "analysis/direct/constants.h"
#include "analysis/direct/function.h"
#include "analysis/direct/globals.h"
#include "analysis/direct/linked_llvm.h"
#include "analysis/direct/types.h"
#include "analysis/ir/module.h"

enum {
  MODULE_VERSION = 1,
  MODULE_DATA_LAYOUT = 3,
  MODULE_VARIABLE = 7,
  MODULE_FUNCTION = 8,
  MODULE_OLD_ALIAS = 9,
  MODULE_COMDAT = 12,
  MODULE_ALIAS = 14,
  MODULE_HASH = 17,
  MODULE_IFUNC = 18,
};

// Names have been in a string table, and operands relative, since this version of the encoding.
enum { SUPPORTED_ENCODING = 2 };

const IrValue invalid_value = {.type = &invalid_type, .kind = OPERAND_INSTRUCTION};

void doubt(Reader *reader, const char *what) {
  if (is_sure(reader))
    error_set(reader->error, ERROR_BAD_BITCODE, "at byte %ju: %s",
              (uintmax_t)reader->cursor.entry_start / 8, what);
}

void reader_free(Reader *reader) {
  bitstream_free(&reader->cursor);
  arena_free(&reader->arena);
  interner_free(&reader->type_identities);
  interner_free(&reader->names);
  interner_free(&reader->counted);
  body_free(&reader->body);
  void *arrays[] = {&reader->distinct_types,    &reader->types,           &reader->new_members,
                    &reader->globals,           &reader->values,          &reader->compounds,
                    &reader->compound_operands, &reader->pending,         &reader->blocks,
                    &reader->late_uses,         &reader->markers,         &reader->cases,
                    &reader->expansions,        &reader->edge_expansions, &reader->attribute_groups,
                    &reader->attribute_lists,   &reader->held_references};
  for (size_t index = 0; index < COUNT_OF(arrays); index++)
    array_free(arrays[index]);
}

// The rest of the record.
static Text take_text(Reader *reader) {
  BitstreamRecord rest = {.operands = reader->field, .count = fields_left(reader)};
  Text text;
  return bitstream_record_text(&rest, 0, &reader->arena, &text, reader->error) ? text : TEXT("");
}

// An alloca that names no address space is in the one that the layout gives as "A5".
static void read_data_layout(Reader *reader) {
  Text layout = take_text(reader);
  for (Text part; text_next(&layout, '-', &part);)
    if (text_consume(&part, TEXT("A")))
      require(reader, text_to_unsigned(part, &reader->alloca_space), "the data layout is unknown");
}

static void read_module_record(Reader *reader) {
  switch (reader->code) {
  case MODULE_VERSION:
    require(reader, take(reader) == SUPPORTED_ENCODING, "the encoding is unknown");
    break;
  case MODULE_DATA_LAYOUT:
    read_data_layout(reader);
    break;
  case MODULE_COMDAT:
    reader->comdat_count++;
    break;
  case MODULE_VARIABLE:
    global_read(reader, GLOBAL_VARIABLE);
    break;
  case MODULE_FUNCTION:
    global_read(reader, GLOBAL_FUNCTION);
    break;
  case MODULE_ALIAS:
    global_read(reader, GLOBAL_ALIAS);
    break;
  case MODULE_IFUNC:
    global_read(reader, GLOBAL_IFUNC);
    break;
  default:
    require(reader, reader->code < MODULE_IFUNC && reader->code != MODULE_OLD_ALIAS,
            "a record of the module is unknown");
  }
}

static void read_module_block(Reader *reader) {
  static void (*const block_readers[])(Reader *) = {[BLOCK_ATTRIBUTE_LISTS] = attribute_lists_read,
                                                    [BLOCK_ATTRIBUTE_GROUPS] =
                                                        attribute_groups_read,
                                                    [BLOCK_CONSTANTS] = constants_read,
                                                    [BLOCK_TYPES] = types_read};
  uint32_t id = reader->cursor.next_block_id;
  if (id < COUNT_OF(block_readers) && block_readers[id]) {
    bitstream_enter_block(&reader->cursor);
    block_readers[id](reader);
  } else {
    bitstream_skip_block(&reader->cursor);
  }
}

// Reads up to the first function's block, and gives false if the module ends first.
static bool read_tables(Reader *reader) {
  for (BitstreamEntry entry; (entry = next_entry(reader)) != ENTRY_STOP;) {
    if (entry == ENTRY_RECORD)
      read_module_record(reader);
    else if (reader->cursor.next_block_id == BLOCK_FUNCTION)
      return true;
    else
      read_module_block(reader);
  }
  return false;
}

// The same after a body. By then the tables are in use, and nothing may add to them.
static bool skip_to_body(Reader *reader) {
  for (BitstreamEntry entry; (entry = next_entry(reader)) != ENTRY_STOP;) {
    uint32_t id = reader->cursor.next_block_id;
    if (entry == ENTRY_RECORD)
      require(reader, reader->code == MODULE_HASH, "a record follows the functions");
    else if (id == BLOCK_FUNCTION)
      return true;
    else if (require(reader, id != BLOCK_CONSTANTS && id != BLOCK_TYPES, "a block is out of place"))
      bitstream_skip_block(&reader->cursor);
  }
  return false;
}

static void read_body(Reader *reader, Global *function, Text name, ModuleCensus *census) {
  bitstream_enter_block(&reader->cursor);
  function_read(reader, function);
  require(reader, is_sure(reader) && module_census_add(census, name, &reader->body, reader->error),
          "a function cannot be counted");
}

// The bodies come in the order of the functions' records.
void module_read_bodies(Reader *reader, uint64_t begin, uint64_t end, ModuleCensus *census) {
  // Nameless variables, aliases and ifuncs are numbered before nameless functions.
  size_t nameless = 0;
  size_t global_count = reader->globals.count;
  Global **globals = reader->globals.items;
  for (size_t index = 0; index < global_count; index++)
    nameless += globals[index]->kind != GLOBAL_FUNCTION && globals[index]->symbol.name.size == 0;

  for (size_t index = 0; index < global_count; index++) {
    Text name = globals[index]->symbol.name;
    if (name.size == 0 && globals[index]->kind == GLOBAL_FUNCTION) {
      const char *label = arena_printf(reader->results, reader->error, "@%zu", nameless++);
      name = text_of(label ? label : "");
    }
    if (!globals[index]->symbol.has_body)
      continue;
    if (!require(reader, reader->is_at_body, "a function's body is missing") ||
        reader->cursor.entry_start >= end)
      return;
    if (reader->cursor.entry_start >= begin) {
      read_body(reader, globals[index], name, census);
    } else {
      bitstream_skip_block(&reader->cursor);
      census->count++;
    }
    reader->is_at_body = is_sure(reader) && skip_to_body(reader);
  }
  require(reader, !reader->is_at_body, "a body has no function");
}

// The producer's name, and then its epoch, which has been 0 since LLVM 3.8.
static void read_identification(Reader *reader) {
  uint64_t major = next_record(reader) ? producer_llvm_version(take_text(reader)) : 0;
  require(reader, major >= OLDEST_PRODUCER && major <= NEWEST_PRODUCER, "the producer is unknown");
  reader->producer = (unsigned)major;
  require(reader, next_record(reader) && take(reader) == 0 && !next_record(reader),
          "the epoch is unknown");
}

static void read_string_table(Reader *reader) {
  Bitstream *cursor = &reader->cursor;
  BitstreamEntry entry = ENTRY_ABBREVIATION;
  while (entry == ENTRY_ABBREVIATION)
    entry = bitstream_next(cursor);
  if (require(reader, entry == ENTRY_RECORD, "the string table has no record"))
    reader->strings = bitstream_read_record(cursor).blob;
  require(reader, !next_record(reader), "the string table has several records");
}

// Reads the blocks around the module, which has its names in one that follows it. Gives the byte at
// which the module starts.
static size_t read_surroundings(Reader *reader) {
  Bitstream *cursor = &reader->cursor;
  size_t module = 0;
  while (next_entry(reader) == ENTRY_BLOCK) {
    uint32_t id = cursor->next_block_id;
    if (id == BLOCK_IDENTIFICATION && !module) {
      bitstream_enter_block(cursor);
      read_identification(reader);
    } else if (id == BLOCK_STRING_TABLE && module && !reader->strings.data) {
      bitstream_enter_block(cursor);
      read_string_table(reader);
    } else {
      if (id == BLOCK_MODULE && require(reader, !module, "there are several modules"))
        module = cursor->entry_start / 8;
      bitstream_skip_block(cursor);
    }
  }
  require(reader, module && reader->producer && reader->strings.data, "a block is missing");
  return module;
}

bool module_read_tables(Reader *reader, Text bytes) {
  bitstream_open(&reader->cursor, bytes, 0, bytes.size);
  size_t module = read_surroundings(reader);
  if (!is_sure(reader))
    return false;
  bitstream_resume(&reader->cursor, module);
  next_entry(reader);
  bitstream_enter_block(&reader->cursor);
  types_start(reader);
  reader->is_at_body = read_tables(reader);
  globals_resolve(reader);
  return is_sure(reader);
}
