#include "analysis/query/engine.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const char pattern_tag[] = "Pattern";
// The cache's size, in KiB when negative, is also how much a sort holds before it spills.
static const char settings[] =
    "PRAGMA page_size = 16384; PRAGMA cache_size = -4096; PRAGMA temp_store = FILE";

// Its own inverse.
static int64_t flip_unsigned(ColumnType type, int64_t integer) {
  return type == TYPE_UNSIGNED ? integer ^ INT64_MIN : integer;
}

// To SQLite, a blob at NULL is null and not empty.
static const char *blob_of(Text text) {
  return text.size ? text.data : "";
}

int query_bind(sqlite3_stmt *statement, int index, ColumnType type, const Value *value) {
  if (value->is_null)
    return sqlite3_bind_null(statement, index);
  if (type_is_text(type))
    return sqlite3_bind_blob64(statement, index, blob_of(value->text), value->text.size,
                               SQLITE_STATIC);
  if (type == TYPE_REAL)
    return sqlite3_bind_double(statement, index, value->real);
  return sqlite3_bind_int64(statement, index, flip_unsigned(type, value->integer));
}

int query_bind_pattern(sqlite3_stmt *statement, int index, const Pattern *pattern) {
  return sqlite3_bind_pointer(statement, index, (void *)pattern, pattern_tag, NULL);
}

static Text text_of_blob(sqlite3_value *blob) {
  const char *data = sqlite3_value_blob(blob);
  return data ? (Text){data, (size_t)sqlite3_value_bytes(blob)} : TEXT("");
}

Value query_column(sqlite3_stmt *statement, int index, ColumnType type) {
  sqlite3_value *value = sqlite3_column_value(statement, index);
  if (sqlite3_value_type(value) == SQLITE_NULL)
    return value_null();
  if (type_is_text(type))
    return value_text(text_of_blob(value));
  if (type == TYPE_REAL)
    return value_real(sqlite3_value_double(value));
  return value_integer(flip_unsigned(type, sqlite3_value_int64(value)));
}

static void return_value(sqlite3_context *context, ColumnType type, const Value *value) {
  if (value->is_null)
    sqlite3_result_null(context);
  else if (type_is_text(type))
    // NOLINTNEXTLINE(performance-no-int-to-ptr): SQLITE_TRANSIENT is such a cast.
    sqlite3_result_blob64(context, blob_of(value->text), value->text.size, SQLITE_TRANSIENT);
  else if (type == TYPE_REAL)
    sqlite3_result_double(context, value->real);
  else
    sqlite3_result_int64(context, flip_unsigned(type, value->integer));
}

static void call_matches(sqlite3_context *context, UNUSED int count, sqlite3_value **arguments) {
  QueryEngine *engine = sqlite3_user_data(context);
  bool matched = false;
  if (sqlite3_value_type(arguments[0]) == SQLITE_NULL ||
      pattern_match(sqlite3_value_pointer(arguments[1], pattern_tag), text_of_blob(arguments[0]),
                    &matched, &engine->failure))
    sqlite3_result_int(context, matched);
  else
    sqlite3_result_error_code(context, SQLITE_ERROR);
}

static void call_tally(sqlite3_context *context, UNUSED int count, sqlite3_value **arguments) {
  QueryEngine *engine = sqlite3_user_data(context);
  bool holds = sqlite3_value_int(arguments[0]) != 0;
  engine->tally += holds;
  sqlite3_result_int(context, holds);
}

static uint64_t leading_of_natural(uint64_t number, int digits) {
  uint64_t bound = 1;
  for (int i = 0; i < digits; i++)
    bound *= 10;
  uint64_t scale = 1;
  for (; number >= bound; number /= 10)
    scale *= 10;
  return number * scale;
}

// It goes through text so that 0.3, which is stored as a little less, does not become 0.2.
static double leading_of_real(double number, int digits) {
  char text[DBL_DIG + sizeof "+.e+000"];
  if (!isfinite(number) || snprintf(text, sizeof text, "%+.*e", DBL_DIG - 1, number) < 0)
    return number;
  memset(text + strlen("+.") + digits, '0', (size_t)(DBL_DIG - digits));
  return strtod(text, NULL);
}

static void call_leading(sqlite3_context *context, UNUSED int count, sqlite3_value **arguments) {
  if (sqlite3_value_type(arguments[0]) == SQLITE_NULL)
    return;
  ColumnType type = (ColumnType)sqlite3_value_int(arguments[1]);
  int digits = sqlite3_value_int(arguments[2]);
  if (type == TYPE_REAL) {
    sqlite3_result_double(context, leading_of_real(sqlite3_value_double(arguments[0]), digits));
    return;
  }
  Value value = value_integer(flip_unsigned(type, sqlite3_value_int64(arguments[0])));
  value.natural = type == TYPE_INTEGER && value.integer < 0
                      ? -leading_of_natural(-value.natural, digits)
                      : leading_of_natural(value.natural, digits);
  return_value(context, type, &value);
}

static void add_to_sum(sqlite3_context *context, UNUSED int count, sqlite3_value **arguments) {
  if (sqlite3_value_type(arguments[0]) == SQLITE_NULL)
    return;
  int64_t *sum = sqlite3_aggregate_context(context, sizeof *sum);
  if (!sum) {
    sqlite3_result_error_nomem(context);
  } else if (__builtin_add_overflow(*sum, sqlite3_value_int64(arguments[0]), sum)) {
    QueryEngine *engine = sqlite3_user_data(context);
    Text name = text_of_blob(arguments[1]);
    FAIL(&engine->failure, ERROR_OVERFLOW,
         "the sum of '%.*s' does not fit in a signed 64-bit integer", TEXT_ARGS(name));
    sqlite3_result_error_code(context, SQLITE_ERROR);
  }
}

static void finish_sum(sqlite3_context *context) {
  const int64_t *sum = sqlite3_aggregate_context(context, 0);
  if (sum)
    sqlite3_result_int64(context, *sum);
}

// None is declared deterministic, so SQLite calls each once a row, and where it is written.
bool query_functions_add(QueryEngine *engine, const QueryFunction *functions, size_t count,
                         Error *error) {
  int status = SQLITE_OK;
  for (size_t i = 0; status == SQLITE_OK && i < count; i++)
    status = sqlite3_create_function(engine->connection, functions[i].name, functions[i].arity,
                                     SQLITE_UTF8, engine, functions[i].call, functions[i].step,
                                     functions[i].finish);
  return query_check(engine, status, error);
}

static bool add_functions(QueryEngine *engine, Error *error) {
  static const QueryFunction functions[] = {
      {"matches", 2, .call = call_matches},
      {"leading", 3, .call = call_leading},
      {"tally", 1, .call = call_tally},
      {"exact_sum", 2, .step = add_to_sum, .finish = finish_sum}};
  return query_functions_add(engine, functions, COUNT_OF(functions), error);
}

bool query_check(const QueryEngine *engine, int status, Error *error) {
  if (!error_check(&engine->failure, error))
    return false;
  if (status == SQLITE_NOMEM)
    return FAIL_MEMORY(error);
  if (status == SQLITE_FULL || status == SQLITE_IOERR || status == SQLITE_CANTOPEN) {
    errno = status == SQLITE_FULL ? ENOSPC : sqlite3_system_errno(engine->connection);
    return FAIL_SYSTEM(error, "cannot use a scratch file for sorting");
  }
  return status == SQLITE_OK || status == SQLITE_DONE ||
         FAIL(error, ERROR_INTERNAL, "a query failed: %s", sqlite3_errmsg(engine->connection));
}

static void close_engine(void *engine) {
  sqlite3_close(((QueryEngine *)engine)->connection);
  sqlite3_temp_directory = NULL;
}

QueryEngine *query_engine_open(const char *scratch_directory, Arena *arena, Error *error) {
  QueryEngine *engine = ARENA_NEW(arena, QueryEngine, 1, error);
  if (!engine || !arena_adopt(arena, engine, close_engine, error))
    return NULL;
  // Mapped scratch files would make a sort resident after all. SQLite takes this setting only
  // before its first use, and refuses the later calls harmlessly.
  (void)sqlite3_config(SQLITE_CONFIG_MMAP_SIZE, (sqlite3_int64)0, (sqlite3_int64)0);
  sqlite3_temp_directory = (char *)scratch_directory;
  int status = sqlite3_open_v2(":memory:", &engine->connection,
                               SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
  if (status == SQLITE_OK)
    status = sqlite3_exec(engine->connection, settings, NULL, NULL, NULL);
  return query_check(engine, status, error) && add_functions(engine, error) ? engine : NULL;
}

static void finalize(void *statement) {
  sqlite3_finalize(statement);
}

sqlite3_stmt *query_prepare(QueryEngine *engine, const char *sql, Arena *arena, Error *error) {
  sqlite3_stmt *statement = NULL;
  int status = sqlite3_prepare_v2(engine->connection, sql, -1, &statement, NULL);
  return arena_adopt(arena, statement, finalize, error) && query_check(engine, status, error)
             ? statement
             : NULL;
}

bool query_execute(QueryEngine *engine, const char *sql, Error *error) {
  return query_check(engine, sqlite3_exec(engine->connection, sql, NULL, NULL, NULL), error);
}

bool query_rows_open(QueryEngine *engine, const char *sql, Schema schema, Arena *arena,
                     QueryRows *rows, Error *error) {
  *rows =
      (QueryRows){engine, .schema = schema, .row = ARENA_NEW(arena, Value, schema.count, error)};
  return rows->row && (rows->statement = query_prepare(engine, sql, arena, error));
}

const Value *query_rows_next(QueryRows *rows) {
  if (rows->has_ended)
    return NULL;
  int status = sqlite3_step(rows->statement);
  if (status != SQLITE_ROW) {
    rows->has_ended = true;
    if (query_check(rows->engine, status, &rows->failure))
      sqlite3_reset(rows->statement);
    return NULL;
  }
  for (size_t i = 0; i < rows->schema.count; i++)
    rows->row[i] = query_column(rows->statement, (int)i, rows->schema.columns[i].type);
  return rows->row;
}

void query_rows_rewind(QueryRows *rows) {
  sqlite3_reset(rows->statement);
  rows->has_ended = rows->failure.code != ERROR_NONE;
}

static int report_progress(void *engine) {
  ((QueryEngine *)engine)->on_progress();
  return 0;
}

void query_on_progress(QueryEngine *engine, void (*on_progress)(void)) {
  enum { INSTRUCTIONS = 10000 };
  engine->on_progress = on_progress;
  sqlite3_progress_handler(engine->connection, INSTRUCTIONS, on_progress ? report_progress : NULL,
                           engine);
}

// The rest of this file is the virtual table over a row file.

typedef struct {
  QueryEngine *engine;
  Section section;
  Schema schema;
  Demangler *demanglers[2]; // For the columns c and f, or NULL.
  const char *declaration;
} RowSource;

typedef struct {
  sqlite3_vtab base;
  const RowSource *source;
} RowTable;

typedef struct {
  sqlite3_vtab_cursor base;
  const RowSource *source;
  RowReader reader;
  bool has_row;
  int64_t row_number;
  Value row[];
} RowCursor;

static int connect_table(sqlite3 *connection, void *context, UNUSED int count,
                         UNUSED const char *const *arguments, sqlite3_vtab **base,
                         UNUSED char **message) {
  const RowSource *source = context;
  int status = sqlite3_declare_vtab(connection, source->declaration);
  if (status != SQLITE_OK)
    return status;
  RowTable *table = calloc(1, sizeof *table);
  if (!table)
    return SQLITE_NOMEM;
  table->source = source;
  *base = &table->base;
  return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *base) {
  free(base);
  return SQLITE_OK;
}

// There is one way to read a row file: all of it, in order.
static int plan_scan(UNUSED sqlite3_vtab *base, sqlite3_index_info *plan) {
  plan->orderByConsumed =
      plan->nOrderBy == 1 && plan->aOrderBy[0].iColumn < 0 && !plan->aOrderBy[0].desc;
  return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **base) {
  const RowSource *source = ((RowTable *)table)->source;
  RowCursor *cursor = calloc(1, sizeof *cursor + source->schema.count * sizeof(Value));
  if (!cursor)
    return SQLITE_NOMEM;
  cursor->source = source;
  *base = &cursor->base;
  return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base) {
  row_reader_free(&((RowCursor *)base)->reader);
  free(base);
  return SQLITE_OK;
}

static int advance(sqlite3_vtab_cursor *base) {
  RowCursor *cursor = (RowCursor *)base;
  const RowSource *source = cursor->source;
  cursor->has_row = row_reader_row(&cursor->reader, CHANNEL_ROWS, source->schema, cursor->row);
  cursor->row_number++;
  return cursor->has_row || row_reader_check(&cursor->reader, &source->engine->failure)
             ? SQLITE_OK
             : SQLITE_ERROR;
}

static int start_scan(sqlite3_vtab_cursor *base, UNUSED int plan, UNUSED const char *plan_name,
                      UNUSED int count, UNUSED sqlite3_value **arguments) {
  RowCursor *cursor = (RowCursor *)base;
  row_reader_start(&cursor->reader, cursor->source->section);
  cursor->row_number = 0;
  return advance(base);
}

static int is_at_end(sqlite3_vtab_cursor *base) {
  return !((RowCursor *)base)->has_row;
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int index) {
  const RowCursor *cursor = (RowCursor *)base;
  const RowSource *source = cursor->source;
  size_t number = (size_t)index % source->schema.count;
  Demangler *demangler = source->demanglers[(size_t)index / source->schema.count];
  const Column *column = &source->schema.columns[number];
  Value cell = cursor->row[number];
  if (demangler && !demangle_row(demangler, (Schema){column, 1}, &cell, &source->engine->failure))
    return SQLITE_ERROR;
  return_value(context, column->type, &cell);
  return SQLITE_OK;
}

static int give_row_number(sqlite3_vtab_cursor *base, sqlite3_int64 *number) {
  *number = ((RowCursor *)base)->row_number;
  return SQLITE_OK;
}

// With no xCreate, the module is itself a table of the same name.
static const sqlite3_module row_module = {
    .xConnect = connect_table,
    .xBestIndex = plan_scan,
    .xDisconnect = disconnect_table,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = start_scan,
    .xNext = advance,
    .xEof = is_at_end,
    .xColumn = give_column,
    .xRowid = give_row_number,
};

static const char *declare(Schema schema, bool has_former, Arena *arena, Error *error) {
  SCOPED(buffer_free) Buffer sql = {0};
  buffer_append(&sql, TEXT("CREATE TABLE x("));
  for (size_t i = 0; i < schema.count; i++)
    buffer_printf(&sql, "%sc%zu", i > 0 ? "," : "", i);
  for (size_t i = 0; has_former && i < schema.count; i++)
    buffer_printf(&sql, ",f%zu", i);
  buffer_append_byte(&sql, ')');
  return buffer_check(&sql, error) ? arena_string(arena, buffer_text(&sql), error) : NULL;
}

bool query_table_add(QueryEngine *engine, const char *name, Section section, Schema schema,
                     Demangler *demangler, Arena *arena, Error *error) {
  RowSource *source = ARENA_NEW(arena, RowSource, 1, error);
  if (!source)
    return false;
  *source =
      (RowSource){engine, section, schema, {demangler}, declare(schema, demangler, arena, error)};
  return source->declaration &&
         (!demangler ||
          (source->demanglers[1] = demangler_new(demangle_append_former, arena, error))) &&
         query_check(engine, sqlite3_create_module(engine->connection, name, &row_module, source),
                     error);
}
