#include "analysis/base/file.h"
#include "analysis/table/encoding.h"
#include "analysis/table/row_file.h"
#include "analysis/table/row_layout.h"

#include <inttypes.h>

#define READ_AHEAD (128 * KIB)
#define ANY_CHANNEL UINT32_MAX

bool section_of_file(int file, Section *section, Error *error) {
  *section = (Section){.file = file};
  return file_size(file, &section->size, error);
}

void row_reader_free(RowReader *reader) {
  buffer_free(&reader->window);
  buffer_free(&reader->origin_bytes);
  *reader = (RowReader){0};
}

void row_reader_start(RowReader *reader, Section section) {
  row_reader_free(reader);
  reader->unread = section;
  reader->origin[0] = reader->origin[1] = value_text(TEXT(""));
}

static size_t buffered(const RowReader *reader) {
  return reader->window.size - reader->window_used;
}

static bool damaged(RowReader *reader, const char *how) {
  return FAIL(&reader->failure, ERROR_STORE_DAMAGED,
              "a row file is damaged near byte %" PRIu64 ": %s",
              reader->unread.offset - buffered(reader), how);
}

static bool has(RowReader *reader, uint64_t size) {
  return size <= buffered(reader) + reader->unread.size || damaged(reader, "it ends early");
}

static bool refill(RowReader *reader, size_t size) {
  Buffer *window = &reader->window;
  size_t kept = buffered(reader);
  if (kept)
    memmove(window->data, window->data + reader->window_used, kept);
  window->size = kept;
  reader->window_used = 0;
  size_t wanted = smaller(larger(size - kept, READ_AHEAD), reader->unread.size);
  char *end = buffer_reserve(window, wanted);
  if (!end)
    return FAIL_MEMORY(&reader->failure);
  if (!file_read_at(reader->unread.file, reader->unread.offset, end, wanted, &reader->failure)) {
    reader->failure.code = ERROR_STORE_DAMAGED;
    return FAIL_WITHIN(&reader->failure, "a row file is damaged");
  }
  window->size += wanted;
  reader->unread.offset += wanted;
  reader->unread.size -= wanted;
  return true;
}

static bool take(RowReader *reader, size_t size, Text *bytes) {
  if (!has(reader, size) || (size > buffered(reader) && !refill(reader, size)))
    return false;
  *bytes = (Text){reader->window.data + reader->window_used, size};
  reader->window_used += size;
  return true;
}

static bool skip(RowReader *reader, size_t size) {
  if (!has(reader, size))
    return false;
  size_t from_window = smaller(size, buffered(reader));
  reader->window_used += from_window;
  reader->unread.offset += size - from_window;
  reader->unread.size -= size - from_window;
  return true;
}

static bool take_struct(RowReader *reader, void *target, size_t size) {
  Text bytes;
  if (!take(reader, size, &bytes))
    return false;
  memcpy(target, bytes.data, size);
  return true;
}

static bool read_file_header(RowReader *reader) {
  FileHeader header;
  reader->started = true;
  if (!take_struct(reader, &header, sizeof header))
    return false;
  if (memcmp(header.magic, ROW_FILE_MAGIC, sizeof header.magic) != 0 || header.zero != 0)
    return damaged(reader, "it has no header");
  return header.version == ROW_FILE_VERSION ||
         damaged(reader, "its version is not one that this release reads");
}

static bool read_origin(RowReader *reader, Text payload) {
  reader->origin_bytes.size = 0;
  buffer_append(&reader->origin_bytes, payload);
  Text kept = buffer_text(&reader->origin_bytes);
  return buffer_check(&reader->origin_bytes, &reader->failure) &&
         (row_decode(&kept, (Schema)SCHEMA_OF(origin_frame_columns), reader->origin) ||
          damaged(reader, "an origin does not decode"));
}

static bool read_frame_header(RowReader *reader, FrameHeader *header) {
  if (reader->ended || reader->failure.code != ERROR_NONE ||
      (!reader->started && !read_file_header(reader)) ||
      !take_struct(reader, header, sizeof *header))
    return false;
  if (header->header_check != header_check(header) || header->size > LARGEST_PAYLOAD)
    return damaged(reader, "a frame's header fails its check");
  reader->ended = header->channel == CHANNEL_END;
  return !reader->ended;
}

static bool next_frame(RowReader *reader, Channel wanted, Frame *frame) {
  for (FrameHeader header; read_frame_header(reader, &header);) {
    if (header.channel != CHANNEL_ORIGIN && wanted != ANY_CHANNEL && header.channel != wanted) {
      if (!skip(reader, header.size))
        return false;
      continue;
    }
    Text payload;
    if (!take(reader, header.size, &payload))
      return false;
    if (header.payload_check != payload_check(payload))
      return damaged(reader, "a frame fails its check");
    if (header.channel != CHANNEL_ORIGIN) {
      *frame = (Frame){header.channel, header.rows, payload};
      return true;
    }
    if (!read_origin(reader, payload))
      return false;
  }
  return false;
}

bool row_reader_frame(RowReader *reader, Frame *frame) {
  return next_frame(reader, ANY_CHANNEL, frame);
}

bool row_reader_row(RowReader *reader, Channel channel, Schema schema, Value *row) {
  while (reader->rest.rows == 0)
    if (!next_frame(reader, channel, &reader->rest))
      return false;
  reader->rest.rows--;
  size_t origin_count = schema_origin_count(schema);
  for (size_t i = 0; i < origin_count; i++)
    row[i] = reader->origin[i];
  Schema stored = {schema.columns + origin_count, schema.count - origin_count};
  if (row_decode(&reader->rest.payload, stored, row + origin_count))
    return true;
  reader->rest.rows = 0;
  return damaged(reader, "a row does not decode");
}

static bool read_column(RowReader *reader, Text *payload, Arena *arena, Column *column) {
  Value row[COUNT_OF(schema_frame_columns)];
  if (!row_decode(payload, (Schema)SCHEMA_OF(schema_frame_columns), row) ||
      row[1].natural >= TYPE_COUNT || row[2].natural >= MERGE_COUNT ||
      row[3].natural >= JOINED_COUNT)
    return damaged(reader, "a column does not decode");
  *column = (Column){.name = arena_string(arena, row[0].text, &reader->failure),
                     .type = (ColumnType)row[1].natural,
                     .merge = (MergeRule)row[2].natural,
                     .joined = (JoinedRole)row[3].natural};
  return column->name != NULL;
}

static bool read_schema(RowReader *reader, Arena *arena, Schema *schema) {
  Frame frame = {0};
  if (!row_reader_frame(reader, &frame) && !reader->ended)
    return false;
  if (frame.channel != CHANNEL_SCHEMA || frame.rows == 0 || frame.rows > SCHEMA_MAX_COLUMNS)
    return damaged(reader, "it has no schema");
  Column *columns = ARENA_NEW(arena, Column, frame.rows, &reader->failure);
  if (!columns)
    return false;
  for (unsigned i = 0; i < frame.rows; i++)
    if (!read_column(reader, &frame.payload, arena, &columns[i]))
      return false;
  *schema = (Schema){columns, frame.rows};
  return true;
}

bool row_reader_schema(RowReader *reader, Arena *arena, Schema *schema, Error *error) {
  if (read_schema(reader, arena, schema))
    return true;
  *error = reader->failure;
  return false;
}

bool row_reader_check(const RowReader *reader, Error *error) {
  return error_check(&reader->failure, error);
}

bool row_file_verify(Section section, Error *error) {
  SCOPED(row_reader_free) RowReader reader = {0};
  row_reader_start(&reader, section);
  for (Frame frame; row_reader_frame(&reader, &frame);) {
  }
  return row_reader_check(&reader, error);
}
