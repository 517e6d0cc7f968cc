// Each column is optional, and has one plain, uncompressed page in each row group.
#include "analysis/table/parquet_writer.h"

#include "analysis/base/escape.h"
#include "analysis/parquet/codes.h"
#include "analysis/parquet/thrift.h"

#include <endian.h>
#include <math.h>

#define GROUP_SIZE (16 * MIB)

typedef struct {
  Buffer is_present; // A bit for each row.
  Buffer values;
  uint64_t value_count;
} Chunk;

struct ParquetWriter {
  Schema schema;
  const Column *binary;
  Chunk *chunks;
  uint64_t rows; // These two are of the open row group.
  uint64_t size;
  uint64_t total_rows;
  uint64_t offset; // The bytes written so far.
  size_t group_count;
  Buffer groups; // Their descriptions, for the footer.
  Buffer scratch;
};

static void release(void *resource) {
  ParquetWriter *writer = resource;
  for (size_t i = 0; i < writer->schema.count; i++) {
    buffer_free(&writer->chunks[i].is_present);
    buffer_free(&writer->chunks[i].values);
  }
  buffer_free(&writer->groups);
  buffer_free(&writer->scratch);
}

ParquetWriter *parquet_writer_new(Schema schema, const Column *binary, Arena *arena, Error *error) {
  ParquetWriter *writer = ARENA_NEW(arena, ParquetWriter, 1, error);
  Chunk *chunks = ARENA_NEW(arena, Chunk, schema.count, error);
  if (!writer || !chunks)
    return NULL;
  *writer = (ParquetWriter){schema, binary, .chunks = chunks};
  return arena_adopt(arena, writer, release, error) ? writer : NULL;
}

static void put_little_endian(Buffer *out, uint64_t number, size_t size) {
  number = htole64(number);
  buffer_append(out, (Text){(const char *)&number, size});
}

static void put_bit(Buffer *bits, uint64_t index, bool bit) {
  if (index % 8 == 0)
    buffer_append_byte(bits, 0);
  if (bit && !bits->failed)
    bits->data[index / 8] = (char)(bits->data[index / 8] | 1 << index % 8);
}

static void put_value(ParquetWriter *writer, const Column *column, Value value, Chunk *chunk) {
  bool is_present = !value.is_null && (column->type != TYPE_REAL || isfinite(value.real));
  put_bit(&chunk->is_present, writer->rows, is_present);
  writer->size += sizeof value.natural;
  if (!is_present)
    return;
  if (type_is_text(column->type)) {
    if (column != writer->binary) {
      writer->scratch.size = 0;
      escape_bytes(&writer->scratch, value.text);
      value.text = buffer_text(&writer->scratch);
    }
    put_little_endian(&chunk->values, value.text.size, sizeof(uint32_t));
    buffer_append(&chunk->values, value.text);
    writer->size += value.text.size;
  } else if (column->type == TYPE_BOOLEAN) {
    put_bit(&chunk->values, chunk->value_count++, value.integer);
  } else {
    put_little_endian(&chunk->values, value.natural, sizeof value.natural);
  }
}

static unsigned physical_type(ColumnType type) {
  if (type_is_text(type))
    return PHYSICAL_BYTES;
  if (type == TYPE_REAL)
    return PHYSICAL_DOUBLE;
  return type == TYPE_BOOLEAN ? PHYSICAL_BOOLEAN : PHYSICAL_INT64;
}

static Text name_of(ParquetWriter *writer, const Column *column) {
  writer->scratch.size = 0;
  escape_bytes(&writer->scratch, text_of(column->name));
  return buffer_text(&writer->scratch);
}

static void write_page(ParquetWriter *writer, Chunk *chunk, Buffer *out) {
  Buffer *levels = &writer->scratch;
  levels->size = 0;
  varint_put(levels, chunk->is_present.size << 1 | 1); // One bit-packed run.
  buffer_append(levels, buffer_text(&chunk->is_present));
  uint64_t size = sizeof(uint32_t) + levels->size + chunk->values.size;
  ThriftWriter header = {.out = out};
  thrift_put_number(&header, HEADER_TYPE, THRIFT_I32, PAGE_DATA);
  thrift_put_number(&header, HEADER_UNCOMPRESSED_SIZE, THRIFT_I32, size);
  thrift_put_number(&header, HEADER_SIZE, THRIFT_I32, size);
  thrift_put_field(&header, HEADER_DATA, THRIFT_STRUCT);
  ThriftWriter data = {.out = out};
  thrift_put_number(&data, DATA_VALUES, THRIFT_I32, writer->rows);
  thrift_put_number(&data, DATA_ENCODING, THRIFT_I32, ENCODING_PLAIN);
  thrift_put_number(&data, DATA_LEVEL_ENCODING, THRIFT_I32, ENCODING_RLE);
  thrift_put_number(&data, DATA_REPETITION_ENCODING, THRIFT_I32, ENCODING_RLE);
  thrift_put_end(&data);
  thrift_put_end(&header);
  put_little_endian(out, levels->size, sizeof(uint32_t));
  buffer_append(out, buffer_text(levels));
  buffer_append(out, buffer_text(&chunk->values));
  // The format has no page of 2 GiB.
  out->failed |= chunk->is_present.failed || chunk->values.failed || size > INT32_MAX;
  chunk->is_present.size = chunk->values.size = chunk->value_count = 0;
}

static void describe_chunk(ParquetWriter *writer, const Column *column, uint64_t size) {
  Buffer *out = &writer->groups;
  ThriftWriter chunk = {.out = out};
  thrift_put_number(&chunk, CHUNK_OFFSET, THRIFT_I64, 0);
  thrift_put_field(&chunk, CHUNK_META, THRIFT_STRUCT);
  ThriftWriter meta = {.out = out};
  thrift_put_number(&meta, META_TYPE, THRIFT_I32, physical_type(column->type));
  thrift_put_list(&meta, META_ENCODINGS, THRIFT_I32, 2);
  varint_put(out, ENCODING_PLAIN << 1);
  varint_put(out, ENCODING_RLE << 1);
  thrift_put_list(&meta, META_PATH, THRIFT_BINARY, 1);
  Text name = name_of(writer, column);
  varint_put(out, name.size);
  buffer_append(out, name);
  thrift_put_number(&meta, META_CODEC, THRIFT_I32, CODEC_NONE);
  thrift_put_number(&meta, META_VALUES, THRIFT_I64, writer->rows);
  thrift_put_number(&meta, META_UNCOMPRESSED_SIZE, THRIFT_I64, size);
  thrift_put_number(&meta, META_SIZE, THRIFT_I64, size);
  thrift_put_number(&meta, META_DATA_OFFSET, THRIFT_I64, writer->offset);
  thrift_put_end(&meta);
  thrift_put_end(&chunk);
}

static void write_group(ParquetWriter *writer, Buffer *out) {
  if (writer->offset == 0) {
    buffer_append(out, PARQUET_MAGIC);
    writer->offset = PARQUET_MAGIC.size;
  }
  if (writer->rows == 0)
    return;
  uint64_t start = writer->offset;
  ThriftWriter group = {.out = &writer->groups};
  thrift_put_list(&group, GROUP_CHUNKS, THRIFT_STRUCT, writer->schema.count);
  for (size_t i = 0; i < writer->schema.count; i++) {
    size_t before = out->size;
    write_page(writer, &writer->chunks[i], out);
    describe_chunk(writer, &writer->schema.columns[i], out->size - before);
    writer->offset += out->size - before;
  }
  thrift_put_number(&group, GROUP_BYTES, THRIFT_I64, writer->offset - start);
  thrift_put_number(&group, GROUP_ROWS, THRIFT_I64, writer->rows);
  thrift_put_end(&group);
  writer->group_count++;
  writer->rows = writer->size = 0;
}

void parquet_write_row(ParquetWriter *writer, const Value *row, Buffer *out) {
  for (size_t i = 0; i < writer->schema.count; i++)
    put_value(writer, &writer->schema.columns[i], row[i], &writer->chunks[i]);
  writer->rows++;
  writer->total_rows++;
  if (writer->size >= GROUP_SIZE)
    write_group(writer, out);
}

static void describe_column(ParquetWriter *writer, const Column *column, Buffer *out) {
  ThriftWriter node = {.out = out};
  thrift_put_number(&node, NODE_TYPE, THRIFT_I32, physical_type(column->type));
  thrift_put_number(&node, NODE_REPETITION, THRIFT_I32, REPETITION_OPTIONAL);
  thrift_put_text(&node, NODE_NAME, name_of(writer, column));
  if (type_is_text(column->type) && column != writer->binary)
    thrift_put_number(&node, NODE_CONVERTED_TYPE, THRIFT_I32, CONVERTED_UTF8);
  if (column->type == TYPE_UNSIGNED)
    thrift_put_number(&node, NODE_CONVERTED_TYPE, THRIFT_I32, CONVERTED_UINT64);
  thrift_put_end(&node);
}

void parquet_write_end(ParquetWriter *writer, Buffer *out) {
  write_group(writer, out);
  size_t start = out->size;
  ThriftWriter file = {.out = out};
  thrift_put_number(&file, FILE_VERSION, THRIFT_I32, 1);
  thrift_put_list(&file, FILE_SCHEMA, THRIFT_STRUCT, writer->schema.count + 1);
  ThriftWriter root = {.out = out};
  thrift_put_text(&root, NODE_NAME, TEXT("schema"));
  thrift_put_number(&root, NODE_CHILDREN, THRIFT_I32, writer->schema.count);
  thrift_put_end(&root);
  for (size_t i = 0; i < writer->schema.count; i++)
    describe_column(writer, &writer->schema.columns[i], out);
  thrift_put_number(&file, FILE_ROWS, THRIFT_I64, writer->total_rows);
  thrift_put_list(&file, FILE_GROUPS, THRIFT_STRUCT, writer->group_count);
  buffer_append(out, buffer_text(&writer->groups));
  thrift_put_text(&file, FILE_CREATOR, TEXT("irstatd"));
  thrift_put_end(&file);
  put_little_endian(out, out->size - start, sizeof(uint32_t));
  buffer_append(out, PARQUET_MAGIC);
  out->failed |= writer->groups.failed || writer->scratch.failed;
}
