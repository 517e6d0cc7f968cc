#include "daemon/store/shape_query.h"

#include "analysis/base/file.h"
#include "daemon/store/query_table.h"

uint64_t shape_page_size(const Shape *shape, uint64_t total_rows) {
  uint64_t rest = total_rows - smaller(shape->offset, total_rows);
  return shape->has_limit ? smaller(shape->limit, rest) : rest;
}

static bool describe_page(Selection selection, Arena *arena, Schema *schema, Error *error) {
  Column *columns = ARENA_NEW(arena, Column, selection.selected_count, error);
  if (!columns)
    return false;
  for (size_t i = 0; i < selection.selected_count; i++) {
    columns[i] = selection.rollup->schema.columns[selection.selected[i]];
    // Sorted rows may each have another origin, so it is cheaper in the rows than in frames.
    columns[i].joined = JOINED_KEPT;
  }
  *schema = (Schema){columns, selection.selected_count};
  return true;
}

static void close_scratch(void *file) {
  file_close(file);
}

static bool open_scratch(const char *directory, Arena *arena, Section *section, Error *error) {
  int *file = ARENA_NEW(arena, int, 1, error);
  if (!file)
    return false;
  *file = file_scratch(directory, error);
  *section = (Section){.file = *file};
  return *file >= 0 && arena_adopt(arena, file, close_scratch, error);
}

static bool write_page(QueryEngine *engine, sqlite3_stmt *statement, const Shape *shape, Value *row,
                       QueryPage *page, Error *error) {
  SCOPED(row_writer_free) RowWriter writer = {0};
  row_writer_start(&writer, page->section.file, 0);
  int status = SQLITE_OK;
  for (uint64_t place = 0; (status = sqlite3_step(statement)) == SQLITE_ROW; place++) {
    if (place < shape->offset)
      continue;
    if (shape->has_limit && place - shape->offset >= shape->limit)
      continue;
    for (size_t i = 0; i < page->schema.count; i++)
      row[i] = query_column(statement, (int)i, page->schema.columns[i].type);
    row_writer_row(&writer, CHANNEL_ROWS, page->schema, row);
    if (!error_check(&writer.failure, error))
      return false;
  }
  if (!query_check(engine, status, error) || !row_writer_end(&writer, error))
    return false;
  page->section.size = writer.flushed;
  page->total_rows = engine->tally;
  return true;
}

bool shape_query(const TableSource *source, Selection selection, Arena *arena, QueryPage *page,
                 Error *error) {
  SCOPED(arena_free) Arena work = {0};
  QueryEngine *engine = query_engine_open(source->scratch_directory, &work, error);
  if (!engine || !query_table_add(engine, SHAPE_SQL_TABLE, source->section,
                                  selection.rollup->source, &work, error))
    return false;
  sqlite3_stmt *statement = shape_sql_prepare(engine, selection, &work, error);
  Value *row = statement ? ARENA_NEW(&work, Value, selection.selected_count, error) : NULL;
  return row && describe_page(selection, arena, &page->schema, error) &&
         open_scratch(source->scratch_directory, arena, &page->section, error) &&
         write_page(engine, statement, selection.shape, row, page, error);
}
