#include "daemon/store/shape_stream.h"

#include "daemon/store/shape_layout.h"
#include "daemon/store/shape_query.h"

#define CHUNK (256 * KIB)

struct TableStream {
  RowReader reader; // On the stored table, or on a query's page.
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

static bool start_plain(TableStream *stream, const TableSource *source, const Shape *shape,
                        Error *error) {
  stream->total_rows = source->rows;
  stream->rows_left = shape_page_size(shape, source->rows);
  uint64_t skipped = stream->rows_left > 0 ? shape->offset : 0;
  stream->reads_to_end = skipped + stream->rows_left == source->rows;
  for (uint64_t i = 0; i < skipped; i++)
    if (!read_row(stream, error))
      return false;
  return true;
}

static bool start_query(TableStream *stream, const TableSource *source, const Shape *shape,
                        const Rollup *rollup, Arena *arena, Error *error) {
  Selection selection = {shape, rollup, stream->layout->inputs, stream->layout->input_count};
  QueryPage page;
  if (!shape_query(source, selection, arena, &page, error))
    return false;
  layout_narrow(stream->layout);
  row_reader_start(&stream->reader, page.section);
  stream->stored = page.schema;
  stream->total_rows = page.total_rows;
  stream->rows_left = shape_page_size(shape, page.total_rows);
  stream->reads_to_end = true;
  return true;
}

static bool start(TableStream *stream, const TableSource *source, const Shape *shape,
                  TableFormat format, Arena *arena, Error *error) {
  Rollup rollup;
  row_reader_start(&stream->reader, source->section);
  if (!row_reader_schema(&stream->reader, arena, &stream->stored, error) ||
      !rollup_plan(stream->stored, shape, arena, &rollup, error))
    return false;
  stream->row = ARENA_NEW(arena, Value, larger(stream->stored.count, rollup.schema.count), error);
  stream->layout = stream->row ? layout_new(rollup.schema, shape, source, arena, error) : NULL;
  if (!stream->layout)
    return false;
  TableStyle style = {format, shape->exact, .capital_booleans = shape->joined};
  stream->formatter = formatter_new(stream->layout->schema, style, arena, error);
  if (!stream->formatter)
    return false;
  return shape_needs_query(shape) ? start_query(stream, source, shape, &rollup, arena, error)
                                  : start_plain(stream, source, shape, error);
}

// A file's rows are pieces of no meaning, so any choice among them would be a damaged file.
static bool check_file_shape(const Shape *shape, Error *error) {
  if (shape_needs_query(shape) || shape->columns.count > 0 || shape->has_limit ||
      shape->offset > 0 || shape->joined)
    return FAIL(error, ERROR_BAD_PARAMETER,
                "this result is a file, so it takes no columns, where, rollup, sort, limit, offset "
                "or names");
  return true;
}

TableStream *table_stream_open(TableSource source, const Shape *shape, TableFormat format,
                               Arena *arena, Error *error) {
  if (format == FORMAT_RAW && !check_file_shape(shape, error))
    return NULL;
  TableStream *stream = ARENA_NEW(arena, TableStream, 1, error);
  bool started = stream && arena_adopt(arena, stream, release, error) &&
                 start(stream, &source, shape, format, arena, error);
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
