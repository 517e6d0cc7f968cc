#include "analysis/gate/table.h"

#include "analysis/base/file.h"
#include "analysis/table/row_file.h"

void table_free(Table *table) {
  array_free(&table->rows);
  arena_free(&table->arena);
}

static bool keep_row(Table *table, const Value *row, Error *error) {
  const Value *last = table->rows.count ? table->rows.items[table->rows.count - 1] : NULL;
  Value *kept = ARENA_NEW(&table->arena, Value, table->schema.count, error);
  if (!kept)
    return false;
  for (size_t i = 0; i < table->schema.count; i++) {
    kept[i] = row[i];
    if (row[i].is_null || !type_is_text(table->schema.columns[i].type))
      continue;
    // Neighbours mostly share their module, file and function.
    if (last && !last[i].is_null && text_equal(last[i].text, row[i].text))
      kept[i] = last[i];
    else if (!arena_keep(&table->arena, &kept[i].text, error))
      return false;
  }
  return ARRAY_PUSH(&table->rows, kept, error);
}

bool table_load(const json_t *build, const char *type, Table *table, Error *error) {
  const json_t *result =
      json_object_get(json_object_get(json_object_get(build, "outcome"), "results"), type);
  if (!result || json_is_object(json_object_get(result, "error")))
    return true;
  Text path;
  if (!json_to_bytes(json_object_get(build, "path"), &table->arena, &path, error))
    return false;
  Section section = {file_open_to_read(&table->arena, path.data, error),
                     (uint64_t)json_integer_at(result, "offset"),
                     (uint64_t)json_integer_at(result, "size")};
  if (section.file < 0)
    return false;
  SCOPED(row_reader_free) RowReader reader = {0};
  row_reader_start(&reader, section);
  Value *row = NULL;
  if (!row_reader_schema(&reader, &table->arena, &table->schema, error) ||
      !(row = ARENA_NEW(&table->arena, Value, table->schema.count, error)))
    return false;
  while (row_reader_row(&reader, CHANNEL_ROWS, table->schema, row))
    if (!keep_row(table, row, error))
      return false;
  return row_reader_check(&reader, error);
}

size_t table_column(const Table *table, const char *name) {
  for (size_t i = 0; i < table->schema.count; i++)
    if (strcmp(table->schema.columns[i].name, name) == 0)
      return i;
  return NO_COLUMN;
}

Value table_cell(const Table *table, const Value *row, const char *name) {
  size_t column = table_column(table, name);
  return column == NO_COLUMN ? value_null() : row[column];
}

Text table_text(const Table *table, const Value *row, const char *name) {
  size_t column = table_column(table, name);
  bool is_text = column != NO_COLUMN && type_is_text(table->schema.columns[column].type);
  return is_text && !row[column].is_null ? row[column].text : TEXT("");
}

int64_t table_integer(const Table *table, const Value *row, const char *name) {
  Value cell = table_cell(table, row, name);
  return cell.is_null ? 0 : cell.integer;
}
