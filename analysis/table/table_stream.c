#include "analysis/table/table_stream.h"

#include "analysis/table/layout.h"

#define CHUNK (256 * KIB)

struct TableStream {
  RowReader reader;
  Schema stored;
  Value *row;
  uint64_t total_rows;
  uint64_t rows_left;
  bool reads_to_end; // The page's last row is the last of the row file.
  Layout *layout;
  Formatter *formatter;
  bool begun;
};

static void release(void *stream) {
  row_reader_free(&((TableStream *)stream)->reader);
}

static bool read_row(TableStream *stream, Error *error) {
  if (row_reader_row(&stream->reader, CHANNEL_ROWS, stream->stored, stream->row))
    return true;
  return row_reader_check(&stream->reader, error) &&
         FAIL(error, ERROR_STORE_DAMAGED, "a table has fewer rows than were recorded");
}

static bool check_end(TableStream *stream, Error *error) {
  if (row_reader_row(&stream->reader, CHANNEL_ROWS, stream->stored, stream->row))
    return FAIL(error, ERROR_STORE_DAMAGED, "a table has more rows than were recorded");
  return row_reader_check(&stream->reader, error);
}

static bool seek_first_row(TableStream *stream, uint64_t rows, const Shape *shape, Error *error) {
  uint64_t rest = rows - smaller(shape->offset, rows);
  stream->rows_left = shape->has_limit ? smaller(shape->limit, rest) : rest;
  uint64_t skipped = stream->rows_left > 0 ? shape->offset : 0;
  stream->reads_to_end = skipped + stream->rows_left == rows;
  for (uint64_t i = 0; i < skipped; i++)
    if (!read_row(stream, error))
      return false;
  return true;
}

TableStream *table_stream_open(const TableSource *source, const Shape *shape, TableFormat format,
                               Arena *arena, Error *error) {
  const Shape *left_to_do = source->is_page ? &(Shape){0} : shape;
  TableStyle style = {format, shape->exact, shape->joined, shape->lacks_header};
  if (shape->lacks_header && format != FORMAT_CSV) {
    FAIL(error, ERROR_BAD_PARAMETER, "header=0 is only for CSV");
    return NULL;
  }
  TableStream *stream = ARENA_NEW(arena, TableStream, 1, error);
  if (!stream || !arena_adopt(arena, stream, release, error))
    return NULL;
  stream->total_rows = source->is_page ? source->total_rows : source->rows;
  row_reader_start(&stream->reader, source->section);
  bool started = row_reader_schema(&stream->reader, arena, &stream->stored, error) &&
                 (stream->row = ARENA_NEW(arena, Value, stream->stored.count, error)) &&
                 (stream->layout = layout_new(stream->stored, left_to_do, source, arena, error)) &&
                 (stream->formatter = formatter_new(stream->layout->schema, style, arena, error)) &&
                 seek_first_row(stream, source->rows, left_to_do, error);
  return started ? stream : NULL;
}

static bool write_row(TableStream *stream, Buffer *out, Error *error) {
  const Value *row =
      read_row(stream, error) ? layout_apply(stream->layout, stream->row, error) : NULL;
  if (!row)
    return false;
  formatter_row(stream->formatter, row, out);
  return buffer_check(out, error);
}

bool table_stream_fill(void *context, Buffer *out, bool *done, Error *error) {
  TableStream *stream = context;
  size_t full = out->size + CHUNK;
  if (!stream->begun)
    formatter_begin(stream->formatter, out);
  stream->begun = true;
  for (; stream->rows_left > 0 && out->size < full; stream->rows_left--)
    if (!write_row(stream, out, error))
      return false;
  *done = stream->rows_left == 0;
  if (*done && stream->reads_to_end && !check_end(stream, error))
    return false;
  if (*done)
    formatter_end(stream->formatter, stream->total_rows, out);
  return buffer_check(out, error);
}
