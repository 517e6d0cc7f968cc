#include "analysis/read/remark_bitstream_quick.h"

#include "analysis/read/bitstream_abbreviation.h"
#include "analysis/read/bitstream_info.h"

// LLVM defines an abbreviation for each record, in the order of their codes.
enum { ID_HEADER = ID_FIRST_DEFINED, ID_LOCATION, ID_HOTNESS, ID_LOCATED_ARGUMENT, ID_ARGUMENT };
enum { TYPE_WIDTH = 3, INDEX_WIDTH = 7, NUMBER_WIDTH = 32, HOTNESS_WIDTH = 8 };

// A letter for each field: type, index, number, hotness, or v for any variable width of which a
// peek holds three chunks.
static const char *const usual_layouts[] = {"tvvv", "inn", "h", "iiinn", "ii"};

static int letter_of(const Field *field) {
  if (field->kind == FIELD_FIXED)
    return field->width == TYPE_WIDTH ? 't' : field->width == NUMBER_WIDTH ? 'n' : '?';
  if (field->kind == FIELD_VARIABLE)
    return field->width == INDEX_WIDTH ? 'i' : field->width == HOTNESS_WIDTH ? 'h' : '?';
  return '?';
}

static bool fits_letter(const Field *field, char letter) {
  if (letter == 'v')
    return field->kind == FIELD_VARIABLE && field->width <= BITS_PEEKED / 3;
  return letter_of(field) == letter;
}

static bool is_usual(const Abbreviation *layout, size_t number) {
  const char *letters = usual_layouts[number];
  if (layout->tail != TAIL_NONE || layout->code.kind != FIELD_LITERAL ||
      layout->code.literal != RECORD_REMARK_HEADER + number ||
      layout->scalar_count != strlen(letters))
    return false;
  for (size_t i = 0; letters[i]; i++)
    if (!fits_letter(&layout->scalars[i], letters[i]))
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

// The tables are copied here so that they stay in registers.
typedef struct {
  Bits bits;
  uint64_t word; // What is left of the latest peek.
  TableString *strings;
  size_t string_count;
  uint64_t end; // Of the block.
} Reading;

static ALWAYS_INLINE uint32_t take_fixed(Reading *reading, unsigned width) {
  uint64_t value = reading->word & (((uint64_t)1 << width) - 1);
  reading->word >>= width;
  reading->bits.position += width;
  return (uint32_t)value;
}

static ALWAYS_INLINE uint32_t take_id(Reading *reading) {
  reading->word = bits_peek(&reading->bits);
  return take_fixed(reading, REMARK_ID_WIDTH);
}

static ALWAYS_INLINE bool look_up(const Reading *reading, uint64_t index, Text *text) {
  if (index >= reading->string_count)
    return false;
  reading->strings[index].is_used = true;
  *text = reading->strings[index].text;
  return true;
}

// One peek holds an id and two indexes of up to three chunks each, or one such and a number.
// Remarks repeat their shapes, so these branches cost less than arithmetic that avoids them.
static ALWAYS_INLINE uint64_t take_index(Reading *reading, unsigned width) {
  const uint64_t more = (uint64_t)1 << (width - 1);
  const uint64_t digit = more - 1;
  uint64_t word = reading->word;
  uint64_t index = word & digit;
  if (!(word & more)) {
    take_fixed(reading, width);
  } else if (!(word & more << width)) {
    index |= word >> 1 & digit * more;
    take_fixed(reading, 2 * width);
  } else if (!(word & more << 2 * width)) {
    index |= (word >> 1 & digit * more) | (word >> 2 & digit * more * more);
    take_fixed(reading, 3 * width);
  } else {
    index = bits_variable(&reading->bits, width);
    reading->word = bits_peek(&reading->bits);
  }
  return index;
}

static ALWAYS_INLINE bool take_string(Reading *reading, Text *text) {
  return look_up(reading, take_index(reading, INDEX_WIDTH), text);
}

// A large table has a string for every index of one or two chunks, so those need no decoding.
static ALWAYS_INLINE bool pass_string(Reading *reading) {
  const uint64_t more = 1 << (INDEX_WIDTH - 1);
  bool is_large = reading->string_count >= more * more;
  if (is_large && !(reading->word & more))
    take_fixed(reading, INDEX_WIDTH);
  else if (is_large && !(reading->word & more << INDEX_WIDTH))
    take_fixed(reading, 2 * INDEX_WIDTH);
  else
    return take_index(reading, INDEX_WIDTH) < reading->string_count;
  return true;
}

static ALWAYS_INLINE bool take_location(Reading *reading, RemarkLocation *location) {
  reading->word = bits_peek(&reading->bits);
  location->present = take_string(reading, &location->file);
  location->line = take_fixed(reading, NUMBER_WIDTH);
  location->column = bits_fixed(&reading->bits, NUMBER_WIDTH);
  return location->present;
}

static ALWAYS_INLINE bool take_header_string(Reading *reading, unsigned width, Text *text) {
  reading->word = bits_peek(&reading->bits);
  return look_up(reading, take_index(reading, width), text);
}

static ALWAYS_INLINE bool take_header(Reading *reading, const unsigned *widths, Remark *remark) {
  if (take_id(reading) != ID_HEADER)
    return false;
  remark->type = (RemarkType)take_fixed(reading, TYPE_WIDTH);
  return remark->type != REMARK_UNKNOWN && remark->type < REMARK_TYPE_COUNT &&
         take_header_string(reading, widths[0], &remark->name) &&
         take_header_string(reading, widths[1], &remark->pass) &&
         take_header_string(reading, widths[2], &remark->function);
}

// Both start after the id of the first argument, and are true if the block's end follows the last.
static ALWAYS_INLINE bool take_arguments(Reading *reading, uint32_t id, RemarkTables *tables,
                                         size_t *taken) {
  RemarkArgument *arguments = tables->arguments.items;
  const size_t capacity = tables->arguments.capacity;
  size_t count = 0;
  for (; id == ID_ARGUMENT || id == ID_LOCATED_ARGUMENT; id = take_id(reading)) {
    if (count == capacity || reading->bits.position > reading->end)
      return false;
    RemarkArgument *argument = &arguments[count++];
    argument->location.present = false;
    if (!take_string(reading, &argument->key) || !take_string(reading, &argument->value) ||
        (id == ID_LOCATED_ARGUMENT && !take_location(reading, &argument->location)))
      return false;
  }
  *taken = count;
  return id == ID_END_BLOCK;
}

static ALWAYS_INLINE bool pass_arguments(Reading *reading, uint32_t id) {
  for (; id == ID_ARGUMENT || id == ID_LOCATED_ARGUMENT; id = take_id(reading)) {
    if (reading->bits.position > reading->end || !pass_string(reading) || !pass_string(reading))
      return false;
    if (id == ID_ARGUMENT)
      continue;
    reading->word = bits_peek(&reading->bits);
    if (!pass_string(reading))
      return false;
    reading->bits.position += (uint64_t)2 * NUMBER_WIDTH;
  }
  return id == ID_END_BLOCK;
}

size_t remark_quick_read(Bits bits, RemarkTables *tables, Remark *remark) {
  if (!tables->has_usual_layouts || bits_fixed(&bits, 32) != REMARK_BLOCK_START)
    return 0;
  uint64_t words = bits_fixed(&bits, 32);
  uint64_t end = bits.position + words * 32;
  Reading reading = {bits, 0, tables->strings.items, tables->strings.count, end};
  if (end / 8 > bits.size || !take_header(&reading, tables->header_widths, remark))
    return 0;
  uint32_t id = take_id(&reading);
  remark->location = (RemarkLocation){0};
  if (id == ID_LOCATION) {
    if (!take_location(&reading, &remark->location))
      return 0;
    id = take_id(&reading);
  }
  remark->has_hotness = id == ID_HOTNESS;
  remark->hotness = 0;
  if (remark->has_hotness) {
    remark->hotness = bits_variable(&reading.bits, HOTNESS_WIDTH);
    id = take_id(&reading);
  }
  remark->arguments = tables->arguments.items;
  remark->argument_count = 0;
  if (!(tables->drops_arguments ? pass_arguments(&reading, id)
                                : take_arguments(&reading, id, tables, &remark->argument_count)))
    return 0;
  bits_align_to_word(&reading.bits);
  return reading.bits.position == end ? end / 8 : 0;
}
