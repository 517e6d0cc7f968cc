#include "tests/fuzz/table.h"

#include "analysis/query/query.h"
#include "tests/fuzz/fuzz.h"

static const Column columns[] = {
    ORIGIN_COLUMNS,
    COLUMN("function", SYMBOL, KEY, ""),
    COLUMN("size", INTEGER, SUM, ""),
    COLUMN("hash", UNSIGNED, SAME, ""),
    COLUMN("ratio", REAL, NONE, ""),
    COLUMN("hot", BOOLEAN, SUM, ""),
    COLUMN("note", PROSE, MAX, ""),
};

TableSource sample_table(Arena *arena) {
  Value rows[][COUNT_OF(columns)] = {
      {value_string("p"), value_string("a.bc"), value_string("_Z1fv"), value_integer(INT64_MAX),
       value_unsigned(UINT64_MAX), value_real(0.5), value_integer(1), value_string("=\"a\",\n")},
      {value_string("p"), value_string("a.bc"), value_string("\xff"), value_integer(-1),
       value_unsigned(0), value_real(-1e300), value_integer(0), value_string("")},
      {value_string(""), value_string("b.bc"), value_string("main"), value_integer(7), value_null(),
       value_null(), value_null(), value_null()},
  };
  Schema schema = SCHEMA_OF(columns);
  Error error = {0};
  int file = fuzz_file(TEXT(""), arena);
  SCOPED(row_writer_free) RowWriter writer = {0};
  row_writer_start(&writer, file, 0);
  row_writer_schema(&writer, schema);
  for (size_t i = 0; i < COUNT_OF(rows); i++)
    row_writer_row(&writer, CHANNEL_ROWS, schema, rows[i]);
  REQUIRE(row_writer_end(&writer, &error));
  return (TableSource){.section = {file, 0, writer.flushed}, .rows = COUNT_OF(rows)};
}

static bool make_page(TableSource *source, const Shape *shape, Arena *arena, Error *error) {
  int file = fuzz_file(TEXT(""), arena);
  TableSummary summary;
  if (!query_run(source, shape, fuzz_directory(), file, error))
    return false;
  REQUIRE(section_of_file(file, &source->section, error) &&
          table_read_summary(source->section, &summary, error));
  source->is_page = true;
  source->rows = summary.rows;
  source->total_rows = summary.total_rows;
  return true;
}

void serve_table(TableSource source, const Shape *shape, TableFormat format) {
  SCOPED(arena_free) Arena arena = {0};
  SCOPED(buffer_free) Buffer out = {0};
  Error error = {0};
  TableStream *stream = NULL;
  bool sound = (!shape_needs_worker(shape) || make_page(&source, shape, &arena, &error)) &&
               (stream = table_stream_open(&source, shape, format, &arena, &error));
  for (bool done = false; sound && !done;)
    sound = table_stream_fill(stream, &out, &done, &error);
  if (fuzz_outcome(sound, &error) && format == FORMAT_JSON)
    REQUIRE(text_is_utf8(buffer_text(&out)));
}
