#include "analysis/base/file.h"
#include "analysis/table/encoding.h"
#include "analysis/table/row_file.h"
#include "analysis/table/row_layout.h"

#include <unistd.h>

#define FULL_FRAME (64 * KIB)
#define FULL_BUFFER (256 * KIB)

void row_writer_free(RowWriter *writer) {
  buffer_free(&writer->pending);
  buffer_free(&writer->origin);
  buffer_free(&writer->next_origin);
  *writer = (RowWriter){0};
}

void row_writer_start(RowWriter *writer, int file, uint64_t offset) {
  row_writer_free(writer);
  writer->file = file;
  writer->flushed = offset;
  FileHeader header = {.version = ROW_FILE_VERSION};
  memcpy(header.magic, ROW_FILE_MAGIC, sizeof header.magic);
  buffer_append(&writer->pending, (Text){(const char *)&header, sizeof header});
}

static void truncate_at(RowWriter *writer, uint64_t offset) {
  writer->flushed = offset;
  writer->pending.size = 0;
  if (ftruncate(writer->file, (off_t)offset) != 0)
    FAIL_SYSTEM(&writer->failure, "cannot shorten a row file");
}

void row_writer_resume(RowWriter *writer, int file, uint64_t offset) {
  row_writer_free(writer);
  writer->file = file;
  truncate_at(writer, offset);
}

static void write_pending(RowWriter *writer) {
  if (writer->failure.code == ERROR_NONE && buffer_check(&writer->pending, &writer->failure) &&
      file_write_at(writer->file, writer->flushed, buffer_text(&writer->pending), &writer->failure))
    writer->flushed += writer->pending.size;
  writer->pending.size = 0;
}

static void open_frame(RowWriter *writer, Channel channel) {
  static const FrameHeader blank;
  writer->open = (Frame){.channel = channel};
  writer->open_start = writer->pending.size;
  buffer_append(&writer->pending, (Text){(const char *)&blank, sizeof blank});
}

static void seal_frame(RowWriter *writer) {
  Frame frame = writer->open;
  writer->open.rows = 0;
  frame.payload =
      text_from(buffer_text(&writer->pending), writer->open_start + sizeof(FrameHeader));
  if (frame.payload.size > LARGEST_PAYLOAD)
    FAIL(&writer->failure, ERROR_ANALYSIS_FAILED, "a row is larger than 256 MiB");
  if (writer->pending.failed)
    return;
  FrameHeader header = {(uint32_t)frame.payload.size, (uint16_t)frame.channel, (uint16_t)frame.rows,
                        payload_check(frame.payload), 0};
  header.header_check = header_check(&header);
  memcpy(writer->pending.data + writer->open_start, &header, sizeof header);
  if (writer->tee)
    row_writer_frame(writer->tee, frame);
  if (writer->pending.size >= FULL_BUFFER)
    write_pending(writer);
}

uint64_t row_writer_mark(RowWriter *writer) {
  if (writer->open.rows > 0)
    seal_frame(writer);
  return writer->flushed + writer->pending.size;
}

void row_writer_frame(RowWriter *writer, Frame frame) {
  row_writer_mark(writer);
  open_frame(writer, frame.channel);
  writer->open.rows = frame.rows;
  buffer_append(&writer->pending, frame.payload);
  seal_frame(writer);
}

void row_writer_schema(RowWriter *writer, Schema schema) {
  if (schema.count > SCHEMA_MAX_COLUMNS) {
    FAIL(&writer->failure, ERROR_ANALYSIS_FAILED, "the table has %zu columns; the limit is %d",
         schema.count, SCHEMA_MAX_COLUMNS);
    return;
  }
  row_writer_mark(writer);
  open_frame(writer, CHANNEL_SCHEMA);
  for (size_t i = 0; i < schema.count; i++) {
    const Column *column = &schema.columns[i];
    Value row[] = {value_string(column->name), value_unsigned(column->type),
                   value_unsigned(column->merge), value_unsigned(column->joined)};
    row_encode(&writer->pending, (Schema)SCHEMA_OF(schema_frame_columns), row);
  }
  writer->open.rows = (unsigned)schema.count;
  seal_frame(writer);
}

void row_writer_origin(RowWriter *writer, Text project, Text module) {
  Buffer next = writer->next_origin;
  next.size = 0;
  row_encode(&next, (Schema)SCHEMA_OF(origin_frame_columns),
             (Value[]){value_text(project), value_text(module)});
  writer->next_origin = writer->origin;
  writer->origin = next;
  if (buffer_check(&next, &writer->failure) &&
      !text_equal(buffer_text(&next), buffer_text(&writer->next_origin)))
    row_writer_frame(writer, (Frame){CHANNEL_ORIGIN, 1, buffer_text(&next)});
}

void row_writer_row(RowWriter *writer, Channel channel, Schema schema, const Value *row) {
  size_t origin_count = schema_origin_count(schema);
  if (origin_count)
    row_writer_origin(writer, row[0].text, row[1].text);
  if (writer->open.channel != channel)
    row_writer_mark(writer);
  if (writer->open.rows == 0)
    open_frame(writer, channel);
  row_encode(&writer->pending, (Schema){schema.columns + origin_count, schema.count - origin_count},
             row + origin_count);
  if (++writer->open.rows == UINT16_MAX || writer->pending.size - writer->open_start >= FULL_FRAME)
    seal_frame(writer);
}

void row_writer_rewind(RowWriter *writer, uint64_t mark) {
  writer->open.rows = 0;
  if (mark >= writer->flushed)
    writer->pending.size = smaller(mark - writer->flushed, writer->pending.size);
  else
    truncate_at(writer, mark);
}

bool row_writer_flush(RowWriter *writer, Error *error) {
  row_writer_mark(writer);
  write_pending(writer);
  return error_check(&writer->failure, error);
}

bool row_writer_end(RowWriter *writer, Error *error) {
  row_writer_frame(writer, (Frame){.channel = CHANNEL_END});
  return row_writer_flush(writer, error);
}
