// Thrift's compact protocol, in which Parquet writes its footer and its page headers.
#pragma once

#include "analysis/base/buffer.h"

// Each reader takes its bytes off `rest`, and gives false if they are malformed or too few.

MUST_CHECK bool varint_take(Text *rest, uint64_t *number);
MUST_CHECK bool zigzag_take(Text *rest, int64_t *number);

typedef struct {
  bool is_set;
  int64_t number; // An integer, a boolean, or the length of a list.
  Text bytes;     // A string, a struct, or a list's elements. The last two are still encoded.
} ThriftField;

// Puts each field at the index that is its id, and passes over those that do not fit.
MUST_CHECK bool thrift_struct_take(Text *rest, ThriftField *fields, size_t count);
#define THRIFT_TAKE(rest, fields) thrift_struct_take(rest, fields, COUNT_OF(fields))

typedef enum {
  THRIFT_STOP,
  THRIFT_TRUE,
  THRIFT_FALSE,
  THRIFT_BYTE,
  THRIFT_I16,
  THRIFT_I32,
  THRIFT_I64,
  THRIFT_DOUBLE,
  THRIFT_BINARY,
  THRIFT_LIST,
  THRIFT_SET,
  THRIFT_MAP,
  THRIFT_STRUCT,
} ThriftType;

// Writes one struct. Its fields must come in the order of their ids, at most 15 apart.
typedef struct {
  Buffer *out;
  unsigned last_id;
} ThriftWriter;

void varint_put(Buffer *out, uint64_t number);
// For a field that is a struct: a new ThriftWriter then writes its contents.
void thrift_put_field(ThriftWriter *writer, unsigned id, ThriftType type);
void thrift_put_number(ThriftWriter *writer, unsigned id, ThriftType type, uint64_t number);
void thrift_put_text(ThriftWriter *writer, unsigned id, Text text);
// The caller then appends the elements.
void thrift_put_list(ThriftWriter *writer, unsigned id, ThriftType element, size_t count);
void thrift_put_end(ThriftWriter *writer);
