// A column's type is known only after its last row, so the rows wait in a scratch table.
#include "analysis/query/statement_result.h"

#include "analysis/table/table_requests.h"

#define RESULT_TABLE "temp.\" result\""

// Beside SQLite's types, which start at 1: an integer other than 0 and 1.
enum { NOT_A_FLAG = 1 };

typedef struct {
  QueryEngine *engine;
  sqlite3_stmt *statement;
  Arena *arena;
  size_t count;
  unsigned *types; // For each column, a bit for each of SQLite's types that it has held.
} Result;

const char *declared_type(ColumnType type) {
  // SQLite looks for INT, TEXT, REAL and BLOB in these. BLOB converts nothing.
  static const char *const names[TYPE_COUNT] = {"TEXT", "SYMBOL_TEXT", "INTEGER",   "UNSIGNED_BLOB",
                                                "REAL", "BOOLEAN_INT", "PROSE_TEXT"};
  return names[type];
}

static sqlite3_stmt *make_table(Result *result, Error *error) {
  SCOPED(buffer_free) Buffer create = {0};
  SCOPED(buffer_free) Buffer insert = {0};
  for (size_t i = 0; i < result->count; i++) {
    buffer_printf(&create, "%sc%zu", i ? "," : "CREATE TABLE " RESULT_TABLE "(", i);
    buffer_printf(&insert, "%s?", i ? "," : "INSERT INTO " RESULT_TABLE " VALUES(");
  }
  buffer_append(&create, TEXT("); BEGIN"));
  buffer_append_byte(&insert, ')');
  return buffer_string(&create, error) && buffer_string(&insert, error) &&
                 query_execute(result->engine, create.data, error)
             ? query_prepare(result->engine, insert.data, result->arena, error)
             : NULL;
}

static bool keep_rows(Result *result, sqlite3_stmt *insert, Error *error) {
  int status = SQLITE_OK;
  while (status == SQLITE_OK && (status = sqlite3_step(result->statement)) == SQLITE_ROW) {
    status = SQLITE_OK;
    for (int i = 0; status == SQLITE_OK && i < (int)result->count; i++) {
      sqlite3_value *value = sqlite3_column_value(result->statement, i);
      result->types[i] |= 1U << sqlite3_value_type(value);
      status = sqlite3_bind_value(insert, i + 1, value);
      if (sqlite3_value_type(value) == SQLITE_INTEGER && (uint64_t)sqlite3_value_int64(value) > 1)
        result->types[i] |= NOT_A_FLAG;
    }
    if (status == SQLITE_OK && (status = sqlite3_step(insert)) == SQLITE_DONE)
      status = sqlite3_reset(insert);
  }
  if ((status == SQLITE_ERROR || status == SQLITE_TOOBIG || status == SQLITE_MISMATCH) &&
      !result->engine->failure.code)
    return FAIL(error, ERROR_BAD_PARAMETER, "sql: %s", sqlite3_errmsg(result->engine->connection));
  return query_check(result->engine, status, error);
}

static ColumnType type_of(const Result *result, size_t index) {
  const char *declaration = sqlite3_column_decltype(result->statement, (int)index);
  ColumnType declared = TYPE_TEXT;
  for (ColumnType type = 0; declaration && type < TYPE_COUNT; type++)
    if (strcmp(declaration, declared_type(type)) == 0)
      declared = type;
  unsigned types = result->types[index];
  if (types & (1U << SQLITE_TEXT | 1U << SQLITE_BLOB))
    return type_is_text(declared) ? declared : TYPE_TEXT;
  if (types & 1U << SQLITE_FLOAT)
    return TYPE_REAL;
  if (types & 1U << SQLITE_INTEGER)
    return declared == TYPE_BOOLEAN && !(types & NOT_A_FLAG) ? TYPE_BOOLEAN : TYPE_INTEGER;
  return declared == TYPE_UNSIGNED ? TYPE_INTEGER : declared;
}

// JSON and Parquet need the names to differ, so a second `size` is `size_2`.
static bool make_schema(Result *result, Schema *schema, Error *error) {
  Column *columns = ARENA_NEW(result->arena, Column, result->count, error);
  for (*schema = (Schema){columns, 0}; columns && schema->count < result->count; schema->count++) {
    const char *given = sqlite3_column_name(result->statement, (int)schema->count);
    if (!given)
      return FAIL_MEMORY(error);
    const char *name = arena_string(result->arena, text_of(given), error);
    for (size_t number = 2; name && (!*name || schema_has(*schema, name)); number++)
      name = arena_printf(result->arena, error, "%s_%zu", given, number);
    if (!name)
      return false;
    columns[schema->count] =
        (Column){.name = name, .type = type_of(result, schema->count), .merge = MERGE_NONE};
  }
  return columns != NULL;
}

static bool write_table(Result *result, Schema schema, int file, Error *error) {
  SCOPED(row_writer_free) RowWriter writer = {0};
  QueryRows rows;
  if (!query_rows_open(result->engine, "SELECT * FROM " RESULT_TABLE, schema, result->arena, &rows,
                       error))
    return false;
  row_writer_start(&writer, file, 0);
  row_writer_schema(&writer, schema);
  TableSummary summary = {0};
  for (const Value *row = NULL; (row = query_rows_next(&rows)); summary.rows++)
    row_writer_row(&writer, CHANNEL_ROWS, schema, row);
  return error_check(&rows.failure, error) && table_end(&writer, summary, error);
}

bool statement_result_write(QueryEngine *engine, sqlite3_stmt *statement, Arena *arena, int file,
                            Error *error) {
  size_t count = (size_t)sqlite3_column_count(statement);
  if (count > SCHEMA_MAX_COLUMNS)
    return FAIL(error, ERROR_BAD_PARAMETER, "sql: it gives more than %d columns",
                SCHEMA_MAX_COLUMNS);
  Result result = {engine, statement, arena, count, ARENA_NEW(arena, unsigned, count, error)};
  sqlite3_stmt *insert = result.types ? make_table(&result, error) : NULL;
  Schema schema;
  return insert && keep_rows(&result, insert, error) && make_schema(&result, &schema, error) &&
         write_table(&result, schema, file, error);
}
