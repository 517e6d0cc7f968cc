#include "analysis/read/bitstream_abbreviation.h"

// LLVM and clang stay far below these. They bound the memory that definitions can take, and the
// operands that a record of a few bits can stand for.
enum { MAX_FIELDS = 256, MAX_COMPILED_FIELDS = 1 << 18 };

enum { MAX_WIDTH = 32, CHAR6_WIDTH = 6 };

static Field read_field(Bitstream *cursor) {
  Bits *bits = &cursor->bits;
  if (bits_fixed(bits, 1))
    return (Field){.kind = FIELD_LITERAL, .literal = bits_variable(bits, 8)};
  uint32_t kind = bits_fixed(bits, 3);
  if (kind == FIELD_ARRAY || kind == FIELD_BLOB)
    return (Field){.kind = kind};
  if (kind == FIELD_CHAR6)
    return (Field){.kind = kind, .width = CHAR6_WIDTH};
  if (kind != FIELD_FIXED && kind != FIELD_VARIABLE) {
    bitstream_fail(cursor, "an abbreviation has the unknown encoding %u", kind);
    return (Field){0};
  }
  uint64_t width = bits_variable(bits, 5);
  if (width > MAX_WIDTH || (kind == FIELD_VARIABLE && width == 1)) {
    bitstream_fail(cursor, "an abbreviation has a field of width %ju", (uintmax_t)width);
    return (Field){0};
  }
  // A field of no bits is always 0.
  return (Field){.kind = width ? kind : FIELD_LITERAL, .width = (uint32_t)width};
}

// Sorts the fields into code, scalars and tail.
static void arrange(Abbreviation *abbreviation, const Field *fields, size_t count) {
  if (count >= 2 && fields[count - 1].kind == FIELD_BLOB) {
    abbreviation->tail = TAIL_BLOB;
    count -= 1;
  } else if (count >= 3 && fields[count - 2].kind == FIELD_ARRAY && fields[count - 1].width) {
    abbreviation->tail = TAIL_ARRAY;
    abbreviation->element = fields[count - 1];
    count -= 2;
  }
  for (size_t i = 0; i < count; i++) {
    if (fields[i].kind == FIELD_ARRAY || fields[i].kind == FIELD_BLOB) {
      *abbreviation = (Abbreviation){.tail = TAIL_MISPLACED};
      return;
    }
  }
  abbreviation->code = fields[0];
  abbreviation->scalars = fields + 1;
  abbreviation->scalar_count = count - 1;
}

static uint64_t more_bits_of(unsigned width) {
  uint64_t mask = 0;
  for (unsigned end = width; end <= BITS_PEEKED; end += width)
    mask |= (uint64_t)1 << (end - 1);
  return mask;
}

static void plan_strides(Abbreviation *abbreviation, Stride *strides) {
  size_t count = 0;
  uint32_t fixed_bits = 0;
  for (size_t i = 0; i < abbreviation->scalar_count; i++) {
    const Field *field = &abbreviation->scalars[i];
    if (field->kind != FIELD_VARIABLE) {
      fixed_bits += field->width;
    } else if (count && !fixed_bits && field->width == RUN_WIDTH &&
               strides[count - 1].width == RUN_WIDTH) {
      strides[count - 1].count++;
    } else {
      strides[count++] = (Stride){more_bits_of(field->width), fixed_bits, field->width, 1};
      fixed_bits = 0;
    }
  }
  abbreviation->strides = strides;
  abbreviation->stride_count = count;
  abbreviation->last_fixed_bits = fixed_bits;
}

static void plan_shortcuts(Abbreviation *abbreviation, Shortcut *shortcuts) {
  for (size_t i = 0; i < abbreviation->scalar_count; i++) {
    const Field *field = &abbreviation->scalars[i];
    uint32_t mask = (uint32_t)(((uint64_t)1 << field->width) - 1);
    shortcuts[i] = (Shortcut){field->literal, mask, 0, field->width};
    if (field->kind == FIELD_VARIABLE)
      shortcuts[i].unusual = mask ^ mask >> 1;
    else if (field->kind == FIELD_CHAR6)
      shortcuts[i] = (Shortcut){.literal = 1, .unusual = 1}; // A character always needs its table.
  }
  abbreviation->shortcuts = shortcuts;
}

static const Abbreviation *compile(Bitstream *cursor, const Field *fields, size_t count) {
  cursor->compiled_fields += count;
  if (cursor->compiled_fields > MAX_COMPILED_FIELDS) {
    bitstream_fail(cursor, "the abbreviations have over %d fields in all", MAX_COMPILED_FIELDS);
    return NULL;
  }
  Abbreviation *abbreviation = ARENA_NEW(&cursor->arena, Abbreviation, 1, &cursor->error);
  Field *kept = ARENA_NEW(&cursor->arena, Field, count, &cursor->error);
  Stride *strides = ARENA_NEW(&cursor->arena, Stride, count, &cursor->error);
  Shortcut *shortcuts = ARENA_NEW(&cursor->arena, Shortcut, count, &cursor->error);
  if (!abbreviation || !kept || !strides || !shortcuts)
    return NULL;
  memcpy(kept, fields, count * sizeof *fields);
  arrange(abbreviation, kept, count);
  plan_strides(abbreviation, strides);
  plan_shortcuts(abbreviation, shortcuts);
  return ARRAY_PUSH(&cursor->compiled, abbreviation, &cursor->error) ? abbreviation : NULL;
}

const Abbreviation *abbreviation_read(Bitstream *cursor) {
  uint64_t count = bits_variable(&cursor->bits, 5);
  if (count == 0 || count > MAX_FIELDS) {
    bitstream_fail(cursor, "an abbreviation has %ju fields", (uintmax_t)count);
    return NULL;
  }
  Field fields[MAX_FIELDS];
  for (size_t i = 0; i < count; i++)
    fields[i] = read_field(cursor);
  if (cursor->bits.position > cursor->block.end)
    bitstream_fail(cursor, "an abbreviation runs past the end of its block");

  size_t number = 0;
  Text key = {(const char *)fields, count * sizeof *fields};
  if (cursor->error.code || !interner_add(&cursor->definitions, key, &number, &cursor->error))
    return NULL;
  return number < cursor->compiled.count ? cursor->compiled.items[number]
                                         : compile(cursor, fields, count);
}
