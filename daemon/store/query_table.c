#include "daemon/store/query_table.h"

#include <stdlib.h>

typedef struct {
  QueryEngine *engine;
  Section section;
  Schema schema;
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
  int64_t place;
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
  cursor->place++;
  return cursor->has_row || row_reader_check(&cursor->reader, &source->engine->failure)
             ? SQLITE_OK
             : SQLITE_ERROR;
}

static int start_scan(sqlite3_vtab_cursor *base, UNUSED int plan, UNUSED const char *plan_name,
                      UNUSED int count, UNUSED sqlite3_value **arguments) {
  RowCursor *cursor = (RowCursor *)base;
  row_reader_start(&cursor->reader, cursor->source->section);
  cursor->place = 0;
  return advance(base);
}

static int is_at_end(sqlite3_vtab_cursor *base) {
  return !((RowCursor *)base)->has_row;
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int index) {
  const RowCursor *cursor = (RowCursor *)base;
  query_return(context, cursor->source->schema.columns[index].type, &cursor->row[index]);
  return SQLITE_OK;
}

static int give_place(sqlite3_vtab_cursor *base, sqlite3_int64 *place) {
  *place = ((RowCursor *)base)->place;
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
    .xRowid = give_place,
};

static const char *declare(Schema schema, Arena *arena, Error *error) {
  SCOPED(buffer_free) Buffer sql = {0};
  buffer_append(&sql, TEXT("CREATE TABLE x("));
  for (size_t i = 0; i < schema.count; i++)
    buffer_printf(&sql, "%sc%zu", i > 0 ? "," : "", i);
  buffer_append_byte(&sql, ')');
  return buffer_check(&sql, error) ? arena_string(arena, buffer_text(&sql), error) : NULL;
}

bool query_table_add(QueryEngine *engine, const char *name, Section section, Schema schema,
                     Arena *arena, Error *error) {
  RowSource *source = ARENA_NEW(arena, RowSource, 1, error);
  if (!source)
    return false;
  *source = (RowSource){engine, section, schema, declare(schema, arena, error)};
  return source->declaration &&
         query_check(engine, sqlite3_create_module(engine->connection, name, &row_module, source),
                     error);
}
