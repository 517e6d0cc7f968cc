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
  stream->total_rows = source->rows + source->rows_left_out;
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

static bool query_reads_column(const Shape *shape, const char *name) {
  for (const Condition *condition = shape->conditions; condition; condition = condition->next)
    if (text_is(condition->column, name))
      return true;
  for (size_t i = 0; i < shape->sort.count; i++)
    if (text_is(shape->sort.items[i].name, name))
      return true;
  return false;
}

static bool holds_names(const Column *column) {
  return column->type == TYPE_SYMBOL || column->type == TYPE_PROSE;
}

bool table_query_reads_names(const TableSource *source, const Shape *shape, bool *reads,
                             Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  SCOPED(row_reader_free) RowReader reader = {0};
  Schema stored;
  Rollup rollup;
  row_reader_start(&reader, source->section);
  if (!row_reader_schema(&reader, &arena, &stored, error) ||
      !rollup_plan(stored, shape, &arena, &rollup, error))
    return false;
  *reads = false;
  for (size_t i = 0; i < stored.count; i++)
    *reads |= holds_names(&stored.columns[i]) && query_reads_column(shape, stored.columns[i].name);
  // Two symbols may have one readable name, as a class's constructors do, and so be one group.
  for (size_t i = 0; shape->has_rollup && i < rollup.schema.count; i++)
    *reads |= holds_names(&rollup.schema.columns[i]);
  return true;
}

bool table_cut_page(TableSource *source, Shape *shape, int file, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  Shape choice = *shape;
  choice.columns = (ColumnNames){0};
  choice.joined = false;
  TableStream *stream = table_stream_open(*source, &choice, FORMAT_JSON, &arena, error);
  if (!stream)
    return false;
  Schema schema = stream->layout->schema;
  SCOPED(row_writer_free) RowWriter writer = {0};
  row_writer_start(&writer, file, 0);
  row_writer_schema(&writer, schema);
  for (uint64_t i = 0; i < stream->rows_left; i++) {
    if (!read_row(stream, error))
      return false;
    row_writer_row(&writer, CHANNEL_ROWS, schema, stream->row);
  }
  if ((stream->reads_to_end && !check_end(stream, error)) || !row_writer_end(&writer, error))
    return false;
  source->section = (Section){file, 0, writer.flushed};
  source->rows = stream->rows_left;
  source->rows_left_out = stream->total_rows - stream->rows_left;
  *shape = (Shape){.columns = shape->columns, .exact = shape->exact, .joined = shape->joined};
  return true;
}
