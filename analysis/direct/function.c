#include "analysis/direct/function.h"

#include "analysis/direct/checks.h"
#include "analysis/direct/constants.h"
#include "analysis/direct/expansion.h"
#include "analysis/direct/instructions.h"
#include "analysis/direct/operands.h"

enum {
  RECORD_BLOCK_COUNT = 1,
  RECORD_CALL = 34,
  RECORD_INVOKE = 13,
  RECORD_BUNDLE = 55,
  RECORD_CALL_BRANCH = 57
};

// The records that make instructions, by their codes. The gaps are forms from before LLVM 14.
static void (*const instruction_readers[])(Reader *) = {
    [2] = read_binary,
    [3] = read_cast,
    [6] = read_extract_element,
    [7] = read_insert_element,
    [8] = read_shuffle,
    [10] = read_return,
    [11] = read_branch,
    [12] = read_switch,
    [RECORD_INVOKE] = read_invoke,
    [15] = read_unreachable,
    [16] = read_phi,
    [19] = read_alloca,
    [20] = read_load,
    [23] = read_variadic_argument,
    [26] = read_extract_value,
    [27] = read_insert_value,
    [28] = read_comparison,
    [29] = read_select,
    [31] = read_indirect_branch,
    [RECORD_CALL] = read_call,
    [36] = read_fence,
    [39] = read_resume,
    [41] = read_atomic_load,
    [43] = read_gep,
    [44] = read_store,
    [45] = read_atomic_store,
    [46] = read_compare_exchange,
    [47] = read_landing_pad,
    [48] = read_cleanup_return,
    [49] = read_catch_return,
    [50] = read_catch_pad,
    [51] = read_cleanup_pad,
    [52] = read_catch_switch,
    [RECORD_BUNDLE] = read_operand_bundle,
    [56] = read_negation,
    [RECORD_CALL_BRANCH] = read_call_branch,
    [58] = read_freeze,
    [59] = read_atomic_update,
};

static bool lists_bodies(Reader *reader) {
  bool suits = has_field(reader);
  while (suits && has_field(reader)) {
    const Global *global = global_of(reader, value_at(reader, take(reader)));
    suits = global && global->symbol.has_body;
  }
  return suits;
}

// Whether a record is one of those that change no count. An instruction whose code was damaged
// would vanish if it passed for one, so their form is checked.
static bool is_annotation(Reader *reader) {
  // A call has a flag of this value where a location has its column.
  enum { COLUMN_LIMIT = 1 << 15, FIRST_WITH_DEBUG_RECORDS = 19 };
  size_t fields = fields_left(reader);
  bool has_records = reader->producer >= FIRST_WITH_DEBUG_RECORDS;
  switch (reader->code) {
  case 33: // The same debug location again.
    return fields == 0 && reader->has_location;
  case 35: // A debug location, which LLVM 21 made longer.
    reader->has_location = true;
    return (fields == 5 || fields == 7) && reader->field[1] < COLUMN_LIMIT &&
           reader->field[2] != 0 && reader->field[4] <= 1;
  case 60: // The functions that take the addresses of this one's blocks.
    return lists_bodies(reader);
  case 61: // The debug records of a value, a declaration, a plain value and a declared value.
  case 62:
  case 64:
  case 66:
    return has_records && fields == 4;
  case 63: // The debug record of an assignment.
    return has_records && fields == 7;
  case 65: // The debug record of a label.
    return has_records && fields == 2;
  default:
    return false;
  }
}

static void declare_blocks(Reader *reader) {
  // Each block needs a terminator, and a record takes at least a few bits.
  uint64_t count = take(reader);
  uint64_t bits_left = reader->cursor.block.end - reader->cursor.bits.position;
  if (!require(reader,
               reader->blocks.count == 0 && count > 0 && count <= bits_left / 4 &&
                   count < UINT32_MAX,
               "a function's number of blocks is wrong") ||
      !ARRAY_RESERVE(&reader->blocks, count, reader->error))
    return;
  memset(reader->blocks.items, 0, count * sizeof(IrBlock));
  reader->blocks.count = count;
}

static void read_record(Reader *reader) {
  uint32_t code = reader->code;
  Body *body = &reader->body;
  if (code >= COUNT_OF(instruction_readers) || !instruction_readers[code]) {
    if (code == RECORD_BLOCK_COUNT)
      declare_blocks(reader);
    else
      require(reader, is_annotation(reader), "a record in a function is unknown");
    return;
  }
  if (body->operands.count != reader->first_operand)
    require(reader,
            code == RECORD_CALL || code == RECORD_INVOKE || code == RECORD_CALL_BRANCH ||
                code == RECORD_BUNDLE,
            "a bundle has no call");
  if (require(reader, reader->block < reader->blocks.count, "an instruction is in no block") &&
      ARRAY_RESERVE(&body->operands, body->operands.count + fields_left(reader), reader->error))
    instruction_readers[code](reader);
}

// The constants would go unseen if their block's id was damaged, and all later values would be
// taken for others. So a block must be one that LLVM writes here, with the width that it gives it.
static void skip_inner_block(Reader *reader) {
  enum { BLOCK_NAMES = 14, BLOCK_METADATA = 15, BLOCK_ATTACHMENTS = 16, BLOCK_USE_ORDERS = 18 };
  uint32_t id = reader->cursor.next_block_id;
  uint64_t id_width = bits_peek(&reader->cursor.bits) & 0xF;
  require(reader,
          id == BLOCK_NAMES
              ? reader->block > 0
              : (id == BLOCK_METADATA || id == BLOCK_ATTACHMENTS || id == BLOCK_USE_ORDERS) &&
                    id_width == 3,
          "a block in a function is unknown");
  if (id != BLOCK_USE_ORDERS) {
    bitstream_skip_block(&reader->cursor);
    return;
  }
  // These are short, and LLVM crashes on a broken one, so their framing is worth checking.
  bitstream_enter_block(&reader->cursor);
  while (next_record(reader))
    continue;
}

static void start(Reader *reader, Global *function) {
  reader->blocks.count = reader->late_uses.count = reader->markers.count = 0;
  reader->block = 0;
  reader->is_past_phis = reader->has_location = false;
  reader->first_operand = 0;
  if (!body_start(&reader->body, &function->symbol, reader->error))
    return;
  references_start(reader, function);
  for (size_t index = 1; index < function->content->member_count; index++)
    add_value(reader,
              (IrValue){.type = function->content->members[index], .kind = OPERAND_ARGUMENT});
}

void function_read(Reader *reader, Global *function) {
  size_t module_values = reader->values.count;
  size_t module_compounds = reader->compounds.count;
  size_t module_compound_operands = reader->compound_operands.count;
  start(reader, function);
  for (BitstreamEntry entry; (entry = next_entry(reader)) != ENTRY_STOP;) {
    if (entry == ENTRY_RECORD) {
      read_record(reader);
    } else if (reader->cursor.next_block_id == BLOCK_CONSTANTS) {
      require(reader, reader->body.instructions.count == 0, "constants follow instructions");
      bitstream_enter_block(&reader->cursor);
      constants_read(reader);
    } else {
      skip_inner_block(reader);
    }
  }
  require(reader, reader->block == reader->blocks.count, "a block has no terminator");
  if (!is_sure(reader) || !body_finish(&reader->body, reader->error))
    return;
  check_function(reader);
  drop_stray_markers(reader);
  expand_on_edges(reader);
  references_check_unused(reader, module_compounds);
  reader->values.count = module_values;
  reader->compounds.count = module_compounds;
  reader->compound_operands.count = module_compound_operands;
}
