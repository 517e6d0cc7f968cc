// SQLite indexes only real tables by itself, and without an index a join is quadratic. So the
// columns that a statement uses are copied into tables in scratch files, and it runs on those.
#include "analysis/query/statement.h"

#include "analysis/query/statement_result.h"
#include "analysis/query/user_functions.h"

#include <strings.h>

typedef struct {
  const NamedTable *given;
  Schema schema;
  bool *is_read; // For each column.
} Table;

typedef struct {
  const StatementRequest *request;
  QueryEngine *engine;
  Table *tables;
  Arena arena;
} Statement;

static void statement_free(Statement *statement) {
  arena_free(&statement->arena);
}

static void append_name(Buffer *sql, const char *name) {
  buffer_append_byte(sql, '"');
  buffer_append_doubling(sql, text_of(name), '"');
  buffer_append_byte(sql, '"');
}

static const char *database_of(const Table *table) {
  return *table->given->job ? table->given->job : "temp";
}

static void append_table(Buffer *sql, const Table *table) {
  append_name(sql, database_of(table));
  buffer_append_byte(sql, '.');
  append_name(sql, table->given->name);
}

static bool execute(Statement *statement, Buffer *sql, Error *error) {
  const char *text = buffer_string(sql, error);
  return text && query_execute(statement->engine, text, error);
}

// SQL takes no heed of case, and two remark keys may differ in nothing else.
static void append_column(Buffer *sql, Schema schema, size_t index) {
  for (size_t i = 0; i < index; i++)
    if (strcasecmp(schema.columns[i].name, schema.columns[index].name) == 0) {
      buffer_append_byte(sql, '"');
      buffer_append_doubling(sql, text_of(schema.columns[index].name), '"');
      buffer_printf(sql, ":%zu\"", index + 1);
      return;
    }
  append_name(sql, schema.columns[index].name);
}

static bool create_table(Statement *statement, Table *table, Error *error) {
  SCOPED(row_reader_free) RowReader reader = {0};
  SCOPED(buffer_free) Buffer sql = {0};
  row_reader_start(&reader, table->given->source.section);
  if (!row_reader_schema(&reader, &statement->arena, &table->schema, error) ||
      !(table->is_read = ARENA_NEW(&statement->arena, bool, table->schema.count, error)))
    return false;
  // The empty name gives a database in a scratch file.
  if (*table->given->job &&
      sqlite3_db_readonly(statement->engine->connection, table->given->job) < 0) {
    buffer_append(&sql, TEXT("ATTACH '' AS "));
    append_name(&sql, table->given->job);
    buffer_append_byte(&sql, ';');
  }
  buffer_append(&sql, TEXT("CREATE TABLE "));
  append_table(&sql, table);
  for (size_t i = 0; i < table->schema.count; i++) {
    buffer_append_byte(&sql, i ? ',' : '(');
    append_column(&sql, table->schema, i);
    buffer_printf(&sql, " %s", declared_type(table->schema.columns[i].type));
  }
  buffer_append_byte(&sql, ')');
  return execute(statement, &sql, error);
}

static void note_read(Statement *statement, const char *database, const char *name,
                      const char *column) {
  for (Table *table = statement->tables; table < statement->tables + statement->request->count;
       table++) {
    if (!database || strcasecmp(database_of(table), database) != 0 ||
        strcasecmp(table->given->name, name) != 0)
      continue;
    for (size_t i = 0; i < table->schema.count; i++)
      table->is_read[i] |=
          text_starts_with(text_of(column), text_of(table->schema.columns[i].name));
  }
}

static int authorize(void *statement, int action, const char *first, const char *second,
                     const char *database, UNUSED const char *view) {
  // The first four are the engine's own, which trust their arguments.
  static const char *const barred[] = {"matches",        "leading",        "tally", "exact_sum",
                                       "load_extension", "fts3_tokenizer", NULL};
  if (action == SQLITE_READ)
    note_read(statement, database, first, second);
  if (action == SQLITE_FUNCTION)
    return text_is_among(text_of(second), barred) ? SQLITE_DENY : SQLITE_OK;
  return action == SQLITE_READ || action == SQLITE_SELECT || action == SQLITE_RECURSIVE
             ? SQLITE_OK
             : SQLITE_DENY;
}

static bool fail_at(const Statement *statement, int offset, const char *cause, Error *error) {
  Text sql = statement->request->sql;
  if (strstr(cause, "no such table"))
    return FAIL(error, ERROR_BAD_PARAMETER, "sql: %s; there are %s", cause,
                statement->request->known);
  if (offset < 0)
    return FAIL(error, ERROR_BAD_PARAMETER, "sql: %s", cause);
  size_t line = 1;
  size_t column = 1;
  for (size_t i = 0; i < smaller((size_t)offset, sql.size); i++) {
    line += sql.data[i] == '\n';
    column = sql.data[i] == '\n' ? 1 : column + ((sql.data[i] & 0xC0) != 0x80);
  }
  return FAIL(error, ERROR_BAD_PARAMETER, "sql, line %zu, column %zu: %s", line, column, cause);
}

static void finalize(sqlite3_stmt **compiled) {
  sqlite3_finalize(*compiled);
}

static bool compile(Statement *statement, sqlite3_stmt **compiled, Error *error) {
  static const char rule[] = "it must be one SELECT, which only reads the jobs' tables";
  sqlite3 *connection = statement->engine->connection;
  const char *sql = statement->request->sql.data;
  const char *tail = NULL;
  SCOPED(finalize) sqlite3_stmt *second = NULL;
  sqlite3_set_authorizer(connection, authorize, statement);
  int status = sqlite3_prepare_v2(connection, sql, -1, compiled, &tail);
  bool is_alone = status != SQLITE_OK ||
                  (sqlite3_prepare_v2(connection, tail, -1, &second, NULL) == SQLITE_OK && !second);
  if (status == SQLITE_ERROR)
    fail_at(statement, sqlite3_error_offset(connection), sqlite3_errmsg(connection), error);
  sqlite3_set_authorizer(connection, NULL, NULL);
  if (status == SQLITE_ERROR)
    return false;
  if (status != SQLITE_AUTH && !query_check(statement->engine, status, error))
    return false;
  if (!is_alone)
    return fail_at(statement, (int)(tail - sql), rule, error);
  if (!*compiled || !sqlite3_stmt_readonly(*compiled) || sqlite3_stmt_isexplain(*compiled) ||
      sqlite3_column_count(*compiled) == 0)
    return fail_at(statement, -1, rule, error);
  return sqlite3_bind_parameter_count(*compiled) == 0 ||
         fail_at(statement, -1, "it has a parameter, which would be null; write its value", error);
}

// Whether the SQL may compare the column. The authorizer is not told of those in a USING or a
// NATURAL JOIN, and it is told of all that a * stands for.
static bool is_named(const Statement *statement, const Table *table, size_t index) {
  Text sql = statement->request->sql;
  const char *name = table->schema.columns[index].name;
  return sql_mentions(sql, name) || sql_mentions(sql, "natural") || strpbrk(name, "\"`]");
}

static void append_value(Buffer *sql, ColumnType type, size_t index) {
  if (type_is_text(type))
    buffer_printf(sql, "CAST(c%zu AS TEXT)", index);
  else if (type == TYPE_UNSIGNED)
    // What is too large for SQLite's integers keeps its digits, as text.
    buffer_printf(sql,
                  "CASE WHEN c%zu < 0 THEN c%zu & ~(1 << 63) WHEN c%zu >= 0 THEN "
                  "printf('%%u', c%zu | 1 << 63) END",
                  index, index, index, index);
  else
    buffer_printf(sql, "c%zu", index);
}

static bool fill_table(Statement *statement, size_t number, Error *error) {
  const Table *table = &statement->tables[number];
  SCOPED(buffer_free) Buffer sql = {0};
  const char *source = arena_printf(&statement->arena, error, "source%zu", number);
  if (!source || !query_table_add(statement->engine, source, table->given->source.section,
                                  table->schema, NULL, &statement->arena, error))
    return false;
  buffer_append(&sql, TEXT("INSERT INTO "));
  append_table(&sql, table);
  for (size_t i = 0; i < table->schema.count; i++) {
    buffer_append(&sql, i ? TEXT(",") : TEXT(" SELECT "));
    if (table->is_read[i] || is_named(statement, table, i))
      append_value(&sql, table->schema.columns[i].type, i);
    else
      buffer_append(&sql, TEXT("NULL"));
  }
  buffer_printf(&sql, " FROM main.%s", source);
  return execute(statement, &sql, error);
}

// SQLite makes no index of its own for a correlated subquery, nor for a RIGHT or FULL JOIN.
static bool check_plan(Statement *statement, bool *needs_indexes, Error *error) {
  static const Column plan[] = {
      {.name = "id"}, {.name = "parent"}, {.name = "unused"}, {.name = "detail"}};
  const char *explain =
      arena_printf(&statement->arena, error, "EXPLAIN QUERY PLAN %s", statement->request->sql.data);
  QueryRows steps;
  if (!explain)
    return false;
  // SQL that starts with a semicolon runs, but cannot be explained.
  *needs_indexes = !query_rows_open(statement->engine, explain, (Schema)SCHEMA_OF(plan),
                                    &statement->arena, &steps, &(Error){0});
  if (*needs_indexes)
    return true;
  for (const Value *step = NULL; (step = query_rows_next(&steps));)
    *needs_indexes |= text_starts_with(step[3].text, TEXT("CORRELATED")) ||
                      text_starts_with(step[3].text, TEXT("RIGHT-JOIN"));
  return error_check(&steps.failure, error);
}

// Each column that the SQL names leads an index. The keys after it serve a join on several.
static void append_index(Buffer *sql, const Statement *statement, const Table *table,
                         size_t first) {
  buffer_append(sql, TEXT("CREATE INDEX "));
  append_name(sql, database_of(table));
  buffer_printf(sql, ".index_%zu_%zu ON ", (size_t)(table - statement->tables), first);
  append_name(sql, table->given->name);
  buffer_append_byte(sql, '(');
  append_column(sql, table->schema, first);
  for (size_t i = first + 1; i < table->schema.count; i++)
    if (table->schema.columns[i].merge == MERGE_KEY && is_named(statement, table, i)) {
      buffer_append_byte(sql, ',');
      append_column(sql, table->schema, i);
    }
  buffer_append(sql, TEXT(");"));
}

static bool add_indexes(Statement *statement, Error *error) {
  bool needs_indexes = false;
  if (!check_plan(statement, &needs_indexes, error))
    return false;
  SCOPED(buffer_free) Buffer sql = {0};
  for (size_t i = 0; needs_indexes && i < statement->request->count; i++) {
    const Table *table = &statement->tables[i];
    for (size_t column = 0; column < table->schema.count; column++)
      if (is_named(statement, table, column))
        append_index(&sql, statement, table, column);
    buffer_append(&sql, TEXT("ANALYZE "));
    append_table(&sql, table);
    buffer_append_byte(&sql, ';');
  }
  return execute(statement, &sql, error);
}

static bool open_engine(Statement *statement, const char *scratch_directory, Error *error) {
  QueryEngine *engine = query_engine_open(scratch_directory, &statement->arena, error);
  if (!(statement->engine = engine))
    return false;
  sqlite3_limit(engine->connection, SQLITE_LIMIT_LENGTH, (int)(64 * MIB));
  // A misspelt "name" would otherwise be taken for a string.
  int status = sqlite3_db_config(engine->connection, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
  if (status == SQLITE_OK)
    status = sqlite3_drop_modules(engine->connection, NULL);
  return query_check(engine, status, error) && user_functions_add(engine, error);
}

bool statement_run(const StatementRequest *request, const char *scratch_directory,
                   void (*on_progress)(void), int output, Error *error) {
  SCOPED(statement_free) Statement statement = {.request = request};
  if (!(statement.tables = ARENA_NEW(&statement.arena, Table, request->count, error)) ||
      !open_engine(&statement, scratch_directory, error))
    return false;
  for (size_t i = 0; i < request->count; i++) {
    statement.tables[i].given = &request->tables[i];
    if (!create_table(&statement, &statement.tables[i], error))
      return false;
  }
  SCOPED(finalize) sqlite3_stmt *compiled = NULL;
  if (!compile(&statement, &compiled, error))
    return false;
  query_on_progress(statement.engine, on_progress);
  for (size_t i = 0; i < request->count; i++)
    if (!fill_table(&statement, i, error))
      return false;
  if (!add_indexes(&statement, error))
    return false;
  query_on_progress(statement.engine, NULL);
  return statement_result_write(statement.engine, compiled, &statement.arena, output, error);
}
