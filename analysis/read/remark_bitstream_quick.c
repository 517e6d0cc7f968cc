#include "analysis/read/remark_bitstream_quick.h"

#include "analysis/read/bitstream_abbreviation.h"
#include "analysis/read/bitstream_info.h"

// LLVM defines an abbreviation for each record, in the order of their codes.
enum { ID_HEADER = ID_FIRST_DEFINED, ID_LOCATION, ID_HOTNESS, ID_LOCATED_ARGUMENT, ID_ARGUMENT };
enum { ID_WIDTH = 4, TYPE_WIDTH = 3, INDEX_WIDTH = 7, NUMBER_WIDTH = 32, HOTNESS_WIDTH = 8 };
enum { BLOCK_START = ID_ENTER_BLOCK | BLOCK_REMARK << 2 | ID_WIDTH << 10 };

// A letter for each field: type, index, number, hotness, or v for any variable width.
static const char *const usual_layouts[] = {"tvvv", "inn", "h", "iiinn", "ii"};

static int letter_of(const Field *field) {
  if (field->kind == FIELD_FIXED)
    return field->width == TYPE_WIDTH ? 't' : field->width == NUMBER_WIDTH ? 'n' : '?';
  if (field->kind == FIELD_VARIABLE)
    return field->width == INDEX_WIDTH ? 'i' : field->width == HOTNESS_WIDTH ? 'h' : '?';
  return '?';
}

static bool is_usual(const Abbreviation *layout, size_t number) {
  const char *letters = usual_layouts[number];
  if (layout->tail != TAIL_NONE || layout->code.kind != FIELD_LITERAL ||
      layout->code.literal != RECORD_REMARK_HEADER + number ||
      layout->scalar_count != strlen(letters))
    return false;
  for (size_t i = 0; letters[i]; i++)
    if (letters[i] == 'v' ? layout->scalars[i].kind != FIELD_VARIABLE
                          : letter_of(&layout->scalars[i]) != letters[i])
      return false;
  return true;
}

void remark_quick_prepare(const Bitstream *cursor, RemarkTables *tables) {
  const Inheritance *inheritance = block_info_inheritance(&cursor->info, BLOCK_REMARK);
  if (!inheritance || inheritance->abbreviations.count != COUNT_OF(usual_layouts))
    return;
  const Abbreviation *const *layouts = inheritance->abbreviations.items;
  for (size_t number = 0; number < COUNT_OF(usual_layouts); number++)
    if (!is_usual(layouts[number], number))
      return;
  for (size_t field = 0; field < COUNT_OF(tables->header_widths); field++)
    tables->header_widths[field] = layouts[0]->scalars[field + 1].width;
  tables->has_usual_layouts = true;
}

#define ALWAYS_INLINE inline __attribute__((always_inline))

static ALWAYS_INLINE bool read_string(Bits *bits, unsigned width, RemarkTables *tables,
                                      Text *text) {
  uint64_t index = bits_variable(bits, width);
  if (index >= tables->strings.count)
    return false;
  tables->strings.items[index].is_used = true;
  *text = tables->strings.items[index].text;
  return true;
}

static ALWAYS_INLINE bool read_location(Bits *bits, RemarkTables *tables,
                                        RemarkLocation *location) {
  location->present = read_string(bits, INDEX_WIDTH, tables, &location->file);
  location->line = bits_fixed(bits, NUMBER_WIDTH);
  location->column = bits_fixed(bits, NUMBER_WIDTH);
  return location->present;
}

static ALWAYS_INLINE bool read_header(Bits *bits, RemarkTables *tables, Remark *remark) {
  if (bits_fixed(bits, ID_WIDTH) != ID_HEADER)
    return false;
  remark->type = (RemarkType)bits_fixed(bits, TYPE_WIDTH);
  return remark->type != REMARK_UNKNOWN && remark->type < REMARK_TYPE_COUNT &&
         read_string(bits, tables->header_widths[0], tables, &remark->name) &&
         read_string(bits, tables->header_widths[1], tables, &remark->pass) &&
         read_string(bits, tables->header_widths[2], tables, &remark->function);
}

size_t remark_quick_read(Bits bits, RemarkTables *tables, Remark *remark) {
  if (!tables->has_usual_layouts || bits_fixed(&bits, 32) != BLOCK_START)
    return 0;
  uint64_t words = bits_fixed(&bits, 32);
  uint64_t end = bits.position + words * 32;
  if (end / 8 > bits.size || !read_header(&bits, tables, remark))
    return 0;
  uint32_t id = bits_fixed(&bits, ID_WIDTH);
  remark->location = (RemarkLocation){0};
  if (id == ID_LOCATION) {
    if (!read_location(&bits, tables, &remark->location))
      return 0;
    id = bits_fixed(&bits, ID_WIDTH);
  }
  remark->has_hotness = id == ID_HOTNESS;
  remark->hotness = 0;
  if (remark->has_hotness) {
    remark->hotness = bits_variable(&bits, HOTNESS_WIDTH);
    id = bits_fixed(&bits, ID_WIDTH);
  }
  size_t count = 0;
  for (; id == ID_ARGUMENT || id == ID_LOCATED_ARGUMENT; id = bits_fixed(&bits, ID_WIDTH)) {
    if (count == tables->arguments.capacity || bits.position > end)
      return 0;
    RemarkArgument *argument = &tables->arguments.items[count++];
    argument->location = (RemarkLocation){0};
    if (!read_string(&bits, INDEX_WIDTH, tables, &argument->key) ||
        !read_string(&bits, INDEX_WIDTH, tables, &argument->value) ||
        (id == ID_LOCATED_ARGUMENT && !read_location(&bits, tables, &argument->location)))
      return 0;
  }
  remark->arguments = tables->arguments.items;
  remark->argument_count = count;
  bits_align_to_word(&bits);
  return id == ID_END_BLOCK && bits.position == end ? end / 8 : 0;
}
