#include "analysis/parquet/thrift.h"

enum { MAX_DEPTH = 32, LONG_LIST = 15 };

bool varint_take(Text *rest, uint64_t *number) {
  *number = 0;
  for (unsigned shift = 0; shift < 64 && rest->size > 0; shift += 7) {
    unsigned char byte = (unsigned char)rest->data[0];
    *rest = text_from(*rest, 1);
    *number |= (uint64_t)(byte & 0x7F) << shift;
    if (byte < 0x80)
      return true;
  }
  return false;
}

bool zigzag_take(Text *rest, int64_t *number) {
  uint64_t folded = 0;
  bool taken = varint_take(rest, &folded);
  *number = (int64_t)((folded >> 1) ^ -(folded & 1));
  return taken;
}

static bool take_byte(Text *rest, unsigned *byte) {
  Text taken;
  if (!text_take(rest, 1, &taken))
    return false;
  *byte = (unsigned char)taken.data[0];
  return true;
}

static bool take_value(Text *rest, unsigned type, unsigned depth, ThriftField *field);

// A boolean field is all in its header, but a boolean element has a byte.
static bool skip_element(Text *rest, unsigned type, unsigned depth) {
  bool is_boolean = type == THRIFT_TRUE || type == THRIFT_FALSE;
  return take_value(rest, is_boolean ? THRIFT_BYTE : type, depth + 1, &(ThriftField){0});
}

static bool take_list(Text *rest, unsigned depth, ThriftField *field) {
  unsigned header = 0;
  if (!take_byte(rest, &header))
    return false;
  uint64_t count = header >> 4;
  if (count == LONG_LIST && !varint_take(rest, &count))
    return false;
  field->bytes = *rest;
  for (uint64_t i = 0; i < count; i++)
    if (!skip_element(rest, header & 15, depth))
      return false;
  field->bytes.size -= rest->size;
  field->number = (int64_t)count;
  return true;
}

static bool skip_map(Text *rest, unsigned depth) {
  uint64_t count = 0;
  unsigned types = 0;
  if (!varint_take(rest, &count) || (count > 0 && !take_byte(rest, &types)))
    return false;
  for (uint64_t i = 0; i < count; i++)
    if (!skip_element(rest, types >> 4, depth) || !skip_element(rest, types & 15, depth))
      return false;
  return true;
}

static bool take_struct(Text *rest, unsigned depth, ThriftField *fields, size_t count) {
  uint64_t id = 0;
  for (unsigned header = 0; take_byte(rest, &header);) {
    if (header == THRIFT_STOP)
      return true;
    int64_t stated = 0;
    if (header >> 4 == 0 && !zigzag_take(rest, &stated))
      return false;
    id = header >> 4 ? id + (header >> 4) : (uint64_t)stated;
    ThriftField field = {.is_set = true};
    if (!take_value(rest, header & 15, depth + 1, &field))
      return false;
    if (id < count)
      fields[id] = field;
  }
  return false;
}

static bool take_value(Text *rest, unsigned type, unsigned depth, ThriftField *field) {
  uint64_t size = 0;
  if (depth > MAX_DEPTH)
    return false;
  switch (type) {
  case THRIFT_TRUE:
  case THRIFT_FALSE:
    field->number = type == THRIFT_TRUE;
    return true;
  case THRIFT_BYTE:
  case THRIFT_DOUBLE:
    return text_take(rest, type == THRIFT_BYTE ? 1 : sizeof(double), &field->bytes);
  case THRIFT_I16:
  case THRIFT_I32:
  case THRIFT_I64:
    return zigzag_take(rest, &field->number);
  case THRIFT_BINARY:
    return varint_take(rest, &size) && text_take(rest, size, &field->bytes);
  case THRIFT_LIST:
  case THRIFT_SET:
    return take_list(rest, depth, field);
  case THRIFT_MAP:
    return skip_map(rest, depth);
  case THRIFT_STRUCT:
    field->bytes = *rest;
    return take_struct(rest, depth, NULL, 0);
  default:
    return false;
  }
}

bool thrift_struct_take(Text *rest, ThriftField *fields, size_t count) {
  memset(fields, 0, count * sizeof *fields);
  return take_struct(rest, 0, fields, count);
}

void varint_put(Buffer *out, uint64_t number) {
  for (; number >= 0x80; number >>= 7)
    buffer_append_byte(out, (char)(number | 0x80));
  buffer_append_byte(out, (char)number);
}

void thrift_put_field(ThriftWriter *writer, unsigned id, ThriftType type) {
  buffer_append_byte(writer->out, (char)((id - writer->last_id) << 4 | type));
  writer->last_id = id;
}

void thrift_put_number(ThriftWriter *writer, unsigned id, ThriftType type, uint64_t number) {
  thrift_put_field(writer, id, type);
  varint_put(writer->out, number << 1);
}

void thrift_put_text(ThriftWriter *writer, unsigned id, Text text) {
  thrift_put_field(writer, id, THRIFT_BINARY);
  varint_put(writer->out, text.size);
  buffer_append(writer->out, text);
}

void thrift_put_list(ThriftWriter *writer, unsigned id, ThriftType element, size_t count) {
  thrift_put_field(writer, id, THRIFT_LIST);
  buffer_append_byte(writer->out, (char)(smaller(count, LONG_LIST) << 4 | element));
  if (count >= LONG_LIST)
    varint_put(writer->out, count);
}

void thrift_put_end(ThriftWriter *writer) {
  buffer_append_byte(writer->out, THRIFT_STOP);
}
