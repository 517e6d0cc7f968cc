#include "analysis/gate/table.h"

#include "analysis/base/file.h"
#include "analysis/stats/registry.h"

void table_free(Table *table) {
  array_free(&table->rows);
  arena_free(&table->arena);
}

static bool keep_row(void *context, const Value *row, Error *error) {
  Table *table = context;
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

static void find_locating_columns(Table *table, Schema declared) {
  for (ColumnMeaning meaning = 0; meaning < MEANS_COUNT; meaning++)
    table->locating[meaning] = NO_COLUMN;
  for (size_t i = table->schema.count; i-- > 0;) {
    Column column = table->schema.columns[i];
    column_take_role(&column, declared);
    if (column.role != ROLE_FIGURE && column.meaning >= MEANS_PROJECT &&
        column.meaning <= MEANS_COLUMN)
      table->locating[column.meaning] = i;
  }
}

bool table_load(BuildResults results, const char *type, Table *table, Error *failure) {
  return table_visit(results, type, table, keep_row, table, failure);
}

bool table_visit(BuildResults results, const char *type, Table *table,
                 bool (*visit)(void *context, const Value *row, Error *error), void *context,
                 Error *failure) {
  Error *error = table->failure = failure;
  table->type = type;
  const JobResult *result = job_outcome_result(results.outcome, text_of(type));
  if (!result || result->error)
    return true;
  const Analysis *analysis = analysis_named(type, error);
  if (!analysis)
    return false;
  Section section = {file_open_to_read(&table->arena, results.path, error), result->table.offset,
                     result->table.size};
  if (section.file < 0)
    return false;
  SCOPED(row_reader_free) RowReader reader = {0};
  row_reader_start(&reader, section);
  Value *row = NULL;
  if (!row_reader_schema(&reader, &table->arena, &table->schema, error) ||
      !(row = ARENA_NEW(&table->arena, Value, table->schema.count, error)))
    return false;
  find_locating_columns(table, analysis->columns);
  while (row_reader_row(&reader, CHANNEL_ROWS, table->schema, row))
    if (!visit(context, row, error))
      return false;
  return row_reader_check(&reader, error);
}

size_t table_column(const Table *table, const char *name) {
  for (size_t i = 0; i < table->schema.count; i++)
    if (strcmp(table->schema.columns[i].name, name) == 0)
      return i;
  return NO_COLUMN;
}

static Text locating_text(const Table *table, const Value *row, ColumnMeaning meaning) {
  size_t column = table->locating[meaning];
  return column == NO_COLUMN || row[column].is_null ? TEXT("") : row[column].text;
}

Identity table_identity(const Table *table, const Value *row) {
  return (Identity){locating_text(table, row, MEANS_PROJECT),
                    locating_text(table, row, MEANS_MODULE), locating_text(table, row, MEANS_FILE),
                    locating_text(table, row, MEANS_FUNCTION)};
}

uint64_t table_line(const Table *table, const Value *row) {
  size_t column = table->locating[MEANS_LINE];
  return column == NO_COLUMN || row[column].is_null ? 0 : row[column].natural;
}

Value table_cell(const Table *table, const Value *row, const char *name) {
  size_t column = table_column(table, name);
  if (column != NO_COLUMN)
    return row[column];
  error_set(table->failure, ERROR_STORE_DAMAGED, "the result of %s lacks the column '%s'",
            table->type, name);
  return value_null();
}

Text table_text(const Table *table, const Value *row, const char *name) {
  Value cell = table_cell(table, row, name);
  return cell.is_null ? TEXT("") : cell.text;
}

int64_t table_integer(const Table *table, const Value *row, const char *name) {
  Value cell = table_cell(table, row, name);
  return cell.is_null ? 0 : cell.integer;
}

void table_pair_free(TablePair *pair) {
  for (Side side = 0; side < SIDE_COUNT; side++) {
    table_free(&pair->tables[side]);
    array_free(&pair->subjects[side]);
  }
  identities_free(&pair->identities);
}

bool tables_pair(TablePair *pair, Error *error) {
  Identities *identities = &pair->identities;
  for (Side side = 0; side < SIDE_COUNT; side++) {
    const Table *table = &pair->tables[side];
    for (size_t i = 0, number = 0; i < table->rows.count; i++)
      if (!identities_add(identities, side, table_identity(table, table->rows.items[i]), 0, &number,
                          error) ||
          !ARRAY_PUSH(&pair->subjects[side], number, error))
        return false;
  }
  return identities_pair(identities, error);
}
