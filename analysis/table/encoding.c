#include "analysis/table/encoding.h"

enum { LONGEST_NUMBER = 10, MORE = 0x80 };

// There must be room for LONGEST_NUMBER bytes. Returns the end of what was written.
static inline char *put_number(char *out, uint64_t number) {
  for (; number >= MORE; number >>= 7)
    *out++ = (char)(number | MORE);
  *out++ = (char)number;
  return out;
}

static inline uint64_t zigzag(uint64_t integer) {
  return integer << 1 ^ (0 - (integer >> 63));
}

static inline void encode_number(Buffer *buffer, uint64_t number) {
  char *out = buffer_reserve(buffer, LONGEST_NUMBER);
  if (out)
    buffer->size += (size_t)(put_number(out, number) - out);
}

void value_encode(Buffer *buffer, ColumnType type, const Value *value) {
  if (value->is_null) {
    buffer_append(buffer, TEXT("\x80\x00"));
  } else if (type_is_text(type)) {
    encode_number(buffer, value->text.size);
    buffer_append(buffer, value->text);
  } else {
    encode_number(buffer, type == TYPE_INTEGER ? zigzag(value->natural) : value->natural);
  }
}

// Most cells of a wide table are integers. This writes a run of them after one check for room, and
// returns how many there were.
static size_t encode_integers(Buffer *buffer, const Column *columns, const Value *row,
                              size_t count) {
  char *start = buffer_reserve(buffer, LONGEST_NUMBER * count);
  if (!start)
    return 0;
  char *end = start;
  size_t i = 0;
  for (; i < count && columns[i].type == TYPE_INTEGER && !row[i].is_null; i++)
    end = put_number(end, zigzag(row[i].natural));
  buffer->size += (size_t)(end - start);
  return i;
}

void row_encode(Buffer *buffer, Schema schema, const Value *row) {
  for (size_t i = 0; i < schema.count; i++) {
    if (schema.columns[i].type == TYPE_INTEGER)
      i += encode_integers(buffer, schema.columns + i, row + i, schema.count - 1 - i);
    value_encode(buffer, schema.columns[i].type, &row[i]);
  }
}

// Returns the number of bytes read, or 0.
static inline size_t decode_number(const unsigned char *bytes, size_t available, uint64_t *number) {
  if (available > 0 && bytes[0] < MORE) {
    *number = bytes[0];
    return 1;
  }
  *number = 0;
  for (size_t i = 0; i < available && i < LONGEST_NUMBER; i++) {
    *number |= (uint64_t)(bytes[i] & (MORE - 1)) << (7 * i);
    if (bytes[i] < MORE)
      return i + 1;
  }
  return 0;
}

bool row_decode(Text *bytes, Schema schema, Value *row) {
  const char *data = bytes->data;
  size_t available = bytes->size;
  for (size_t i = 0; i < schema.count; i++) {
    uint64_t number = 0;
    size_t used = decode_number((const unsigned char *)data, available, &number);
    if (used == 0)
      return false;
    ColumnType type = schema.columns[i].type;
    // Member by member: building a whole Value and copying it stalls the processor.
    row[i].is_null = number == 0 && used == 2;
    if (row[i].is_null) {
      row[i].text = (Text){0};
    } else if (type_is_text(type)) {
      if (number > available - used)
        return false;
      row[i].text = (Text){data + used, number};
      used += number;
    } else {
      row[i].natural = type == TYPE_INTEGER ? number >> 1 ^ (0 - (number & 1)) : number;
    }
    data += used;
    available -= used;
  }
  *bytes = (Text){data, available};
  return true;
}
