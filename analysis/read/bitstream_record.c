// Skips and reads the records of a bitstream. This is where statistics spend their time.
#include "analysis/read/bitstream_abbreviation.h"

static const Abbreviation unabbreviated_layout = {
    .code = {.kind = FIELD_VARIABLE, .width = RUN_WIDTH},
    .tail = TAIL_ARRAY,
    .element = {.kind = FIELD_VARIABLE, .width = RUN_WIDTH},
};

// One peek holds nine chunks of RUN_WIDTH bits, which the arithmetic below treats as lanes.
enum { LANES = BITS_PEEKED / RUN_WIDTH, LANE_TOP = 1 << (RUN_WIDTH - 1) };
static const uint64_t LANE_ONES = 0x1041041041041;

// Skips `count` numbers without decoding them, by counting the chunks that end one. A
// multiplication gives each lane the count so far, and needs no instruction that some processors
// lack.
static ALWAYS_INLINE void skip_run(Bits *bits, uint64_t count) {
  while (count) {
    uint64_t ended = (~bits_peek(bits) >> (RUN_WIDTH - 1) & LANE_ONES) * LANE_ONES;
    uint64_t total = ended >> (LANES - 1) * RUN_WIDTH & (LANE_TOP - 1);
    if (total >= count) {
      // The sum carries into the top bit of each lane that has reached `count`.
      uint64_t reached = (ended + (LANE_TOP - count) * LANE_ONES) & LANE_TOP * LANE_ONES;
      bits->position += (unsigned)__builtin_ctzll(reached) + 1;
      return;
    }
    count -= total;
    bits->position += (uint64_t)LANES * RUN_WIDTH;
  }
}

static ALWAYS_INLINE void skip_stride(Bits *bits, const Stride *stride) {
  bits->position += stride->fixed_bits;
  if (stride->count > 1) {
    skip_run(bits, stride->count);
    return;
  }
  uint64_t last_chunks = ~bits_peek(bits) & stride->more_bits;
  if (last_chunks)
    bits->position += (unsigned)__builtin_ctzll(last_chunks) + 1;
  else
    bits_variable(bits, stride->width);
}

static ALWAYS_INLINE void skip_array(Bits *bits, const Field *element, uint64_t count) {
  if (element->kind != FIELD_VARIABLE)
    bits->position += count * element->width;
  else if (element->width == RUN_WIDTH)
    skip_run(bits, count);
  else
    while (count--)
      bits_variable(bits, element->width);
}

static ALWAYS_INLINE uint64_t read_scalar(Bits *bits, const Field *field) {
  static const char char6[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
  if (field->kind == FIELD_LITERAL)
    return field->literal;
  if (field->kind == FIELD_VARIABLE)
    return bits_variable(bits, field->width);
  uint32_t value = bits_fixed(bits, field->width);
  return field->kind == FIELD_CHAR6 ? (unsigned char)char6[value] : value;
}

// The number of items in an array or blob. If that many cannot fit before `end`, it gives 0 and
// moves past `end`, so that a damaged count costs no time or memory.
static ALWAYS_INLINE uint64_t read_count(Bits *bits, unsigned item_width, uint64_t end) {
  uint64_t count = bits_variable(bits, RUN_WIDTH);
  if (count <= end && bits->position + count * item_width <= end)
    return count;
  bits->position = end + 1;
  return 0;
}

static ALWAYS_INLINE Text read_blob(Bits *bits, uint64_t end) {
  uint64_t size = read_count(bits, 8, end);
  bits_align_to_word(bits);
  Text blob =
      text_slice((Text){bits->data, bits->size}, bits->position / 8, bits->position / 8 + size);
  bits->position += size * 8;
  bits_align_to_word(bits);
  return blob;
}

static ALWAYS_INLINE const Abbreviation *defined_layout(const Bitstream *cursor) {
  size_t index = cursor->abbreviation_id - ID_FIRST_DEFINED;
  return cursor->abbreviations.items[cursor->block.first_abbreviation + index];
}

static ALWAYS_INLINE bool check_record(Bitstream *cursor, const Abbreviation *layout,
                                       uint64_t code) {
  if (layout->tail == TAIL_MISPLACED)
    bitstream_fail(cursor, "a record's abbreviation has a misplaced array or blob");
  else if (cursor->bits.position > cursor->block.end)
    bitstream_fail(cursor, "a record runs past the end of its block");
  else if (code > UINT32_MAX)
    bitstream_fail(cursor, "a record's code is over 32 bits long");
  else
    return true;
  return false;
}

// Gives the record's code.
static ALWAYS_INLINE uint64_t skip_fields(Bits *bits, const Abbreviation *layout, uint64_t end) {
  uint64_t code = read_scalar(bits, &layout->code);
  for (size_t i = 0; i < layout->stride_count; i++)
    skip_stride(bits, &layout->strides[i]);
  bits->position += layout->last_fixed_bits;
  if (layout->tail == TAIL_ARRAY)
    skip_array(bits, &layout->element, read_count(bits, layout->element.width, end));
  else if (layout->tail == TAIL_BLOB)
    read_blob(bits, end);
  return code;
}

static ALWAYS_INLINE uint32_t skip_laid_out(Bitstream *cursor, const Abbreviation *layout) {
  Bits bits = cursor->bits; // A copy stays in registers.
  uint64_t code = skip_fields(&bits, layout, cursor->block.end);
  cursor->bits.position = bits.position;
  return check_record(cursor, layout, code) ? (uint32_t)code : 0;
}

uint32_t bitstream_skip_record(Bitstream *cursor) {
  // With two calls, the compiler gives the constant layout code of its own.
  if (cursor->abbreviation_id == ID_UNABBREVIATED)
    return skip_laid_out(cursor, &unabbreviated_layout);
  return skip_laid_out(cursor, defined_layout(cursor));
}

void bitstream_count_records(Bitstream *cursor, RecordCounts *by_code, size_t code_count) {
  if (cursor->error.code || cursor->block.id == BLOCK_INFO)
    return;
  const BitstreamBlock block = cursor->block;
  const size_t defined_count = cursor->abbreviations.count - block.first_abbreviation;
  Bits bits = cursor->bits;
  uint64_t start = bits.position;
  for (;; start = bits.position) {
    size_t id = bits_fixed(&bits, block.id_width);
    size_t index = id - ID_FIRST_DEFINED; // The ids below wrap around to large numbers.
    uint64_t code = UINT64_MAX;
    if (id == ID_UNABBREVIATED) {
      code = skip_fields(&bits, &unabbreviated_layout, block.end);
    } else if (index < defined_count) {
      const Abbreviation *layout = cursor->abbreviations.items[block.first_abbreviation + index];
      if (layout->tail != TAIL_MISPLACED)
        code = skip_fields(&bits, layout, block.end);
    }
    if (code >= code_count || bits.position > block.end)
      break;
    record_counts_add(&by_code[code], bits.position - start, id);
  }
  cursor->bits.position = start;
}

// Closes the gaps that the lanes' top bits leave, by joining neighbours into ever wider groups.
static ALWAYS_INLINE uint64_t pack_lanes(uint64_t word) {
  word = (word & 0x01F01F01F01F) | (word & 0x7C07C07C07C0) >> 1;
  word = (word & 0x0003FF0003FF) | (word & 0x3FF0003FF000) >> 2;
  return (word & 0xFFFFF) | (word & 0xFFFFF000000) >> 4;
}

// Reads `count` numbers of RUN_WIDTH. Each peek serves all those that end in its first eight lanes,
// and no branch depends on how many chunks a number has.
static ALWAYS_INLINE void read_run(Bits *bits, uint64_t *values, size_t count) {
  const uint64_t *end = values + count;
  while (values != end) {
    uint64_t word = bits_peek(bits);
    uint64_t digits = pack_lanes(word);
    // These mark the highest bit of each number.
    uint64_t tops = pack_lanes(~word >> 1 & LANE_ONES << (RUN_WIDTH - 2));
    if (__builtin_expect(!tops, 0)) {
      *values++ = bits_variable(bits, RUN_WIDTH);
      continue;
    }
    unsigned taken = 0;
    do {
      *values++ = (digits & (tops ^ (tops - 1))) >> taken;
      taken = (unsigned)__builtin_ctzll(tops) + 1;
      tops &= tops - 1;
    } while (tops && values != end);
    bits->position += taken + taken / (RUN_WIDTH - 1);
  }
}

static ALWAYS_INLINE void read_array(Bits *bits, Field element, uint64_t *values, size_t count) {
  if (element.kind == FIELD_VARIABLE && element.width == RUN_WIDTH)
    read_run(bits, values, count);
  else if (element.kind == FIELD_FIXED)
    for (size_t i = 0; i < count; i++)
      values[i] = bits_fixed(bits, element.width);
  else
    for (size_t i = 0; i < count; i++)
      values[i] = read_scalar(bits, &element);
}

static ALWAYS_INLINE void read_scalars(Bits *bits, const Abbreviation *layout, uint64_t *values,
                                       size_t count) {
  for (size_t i = 0; i < count; i++) {
    const Shortcut *shortcut = &layout->shortcuts[i];
    uint64_t value = (bits_peek(bits) & shortcut->mask) | shortcut->literal;
    if (value & shortcut->unusual)
      value = read_scalar(bits, &layout->scalars[i]);
    else
      bits->position += shortcut->width;
    values[i] = value;
  }
}

static ALWAYS_INLINE BitstreamRecord read_laid_out(Bitstream *cursor, const Abbreviation *layout) {
  Bits bits = cursor->bits; // A copy stays in registers.
  uint64_t code = read_scalar(&bits, &layout->code);
  const size_t scalar_count = layout->scalar_count;
  if (!ARRAY_RESERVE(&cursor->operands, scalar_count, &cursor->error))
    return (BitstreamRecord){0};
  uint64_t *operands = cursor->operands.items;
  read_scalars(&bits, layout, operands, scalar_count);
  size_t count = scalar_count;
  Text blob = {0};
  if (layout->tail == TAIL_ARRAY) {
    count += read_count(&bits, layout->element.width, cursor->block.end);
    if (!ARRAY_RESERVE(&cursor->operands, count, &cursor->error))
      return (BitstreamRecord){0};
    operands = cursor->operands.items;
    if (count > scalar_count)
      read_array(&bits, layout->element, operands + scalar_count, count - scalar_count);
  } else if (layout->tail == TAIL_BLOB) {
    blob = read_blob(&bits, cursor->block.end);
  }
  cursor->bits.position = bits.position;
  if (!check_record(cursor, layout, code))
    return (BitstreamRecord){0};
  bool has_array = layout->tail == TAIL_ARRAY;
  return (BitstreamRecord){(uint32_t)code, operands, count, blob, has_array, scalar_count};
}

BitstreamRecord bitstream_read_record(Bitstream *cursor) {
  if (cursor->abbreviation_id == ID_UNABBREVIATED)
    return read_laid_out(cursor, &unabbreviated_layout);
  return read_laid_out(cursor, defined_layout(cursor));
}

bool bitstream_record_text(const BitstreamRecord *record, size_t first, Arena *arena, Text *text,
                           Error *error) {
  size_t size = record->count - smaller(first, record->count);
  char *bytes = ARENA_NEW(arena, char, size + 1, error);
  if (!bytes)
    return false;
  for (size_t i = 0; i < size; i++)
    bytes[i] = (char)record->operands[first + i];
  *text = (Text){bytes, size};
  return true;
}
