#include "analysis/table/table_requests.h"

#include "analysis/base/file.h"

#include <ctype.h>

static const Column summary_columns[] = {{.name = "rows", .type = TYPE_UNSIGNED},
                                         {.name = "total_rows", .type = TYPE_UNSIGNED},
                                         {.name = "has_hashes", .type = TYPE_BOOLEAN}};

static bool unpack(const json_t *value, Error *error, const char *format, ...) {
  json_error_t cause;
  va_list arguments;
  va_start(arguments, format);
  int result = json_vunpack_ex((json_t *)value, &cause, 0, format, arguments);
  va_end(arguments);
  return result == 0 || FAIL(error, ERROR_INTERNAL, "a task is malformed: %s", cause.text);
}

// The three functions that end in _value give NULL when out of memory, which json_pack passes on.
static json_t *name_value(const char *name) {
  return name ? json_bytes(text_of(name)) : json_null();
}

static bool read_name(const json_t *value, Arena *arena, const char **name, Error *error) {
  Text bytes = {0};
  bool sound = json_is_null(value) || json_to_bytes(value, arena, &bytes, error);
  *name = bytes.data;
  return sound;
}

#define TABLE_FORMAT "{s:o, s:I, s:I, s:I, s:o, s:o}"

static json_t *table_value(const TableSource *table) {
  return json_pack(TABLE_FORMAT, "path", name_value(table->path), "offset",
                   (json_int_t)table->section.offset, "size", (json_int_t)table->section.size,
                   "rows", (json_int_t)table->rows, "corpus_dir", name_value(table->corpus_dir),
                   "own_project", name_value(table->own_project));
}

static bool read_table(const json_t *value, Arena *arena, TableSource *table, Error *error) {
  json_t *path = NULL;
  json_t *corpus_dir = NULL;
  json_t *own_project = NULL;
  json_int_t offset = 0;
  json_int_t size = 0;
  json_int_t rows = 0;
  Text path_bytes;
  if (!unpack(value, error, TABLE_FORMAT, "path", &path, "offset", &offset, "size", &size, "rows",
              &rows, "corpus_dir", &corpus_dir, "own_project", &own_project) ||
      !json_to_bytes(path, arena, &path_bytes, error))
    return false;
  *table = (TableSource){.path = path_bytes.data,
                         .section = {-1, (uint64_t)offset, (uint64_t)size},
                         .rows = (uint64_t)rows};
  return read_name(corpus_dir, arena, &table->corpus_dir, error) &&
         read_name(own_project, arena, &table->own_project, error);
}

static json_t *shape_value(const Shape *shape) {
  SCOPED(json_release) json_t *pairs = json_array();
  for (const ShapeArgument *each = shape->arguments; each; each = each->next)
    if (json_array_append_new(pairs, json_pack("[s, o]", each->name, json_bytes(each->value))) != 0)
      return NULL;
  return json_incref(pairs);
}

static bool read_shape(const json_t *pairs, Arena *arena, Shape *shape, Error *error) {
  *shape = (Shape){0};
  JSON_EACH(pair, pairs) {
    const char *name = NULL;
    json_t *value = NULL;
    Text bytes;
    if (!unpack(pair, error, "[s, o]", &name, &value) ||
        !json_to_bytes(value, arena, &bytes, error) ||
        !shape_set(shape, arena, text_of(name), bytes, error))
      return false;
  }
  return true;
}

json_t *query_request_write(const QueryRequest *request, Error *error) {
  return json_build(error, "{s:s, s:o, s:o}", "task", "query", "table",
                    table_value(&request->table), "shape", shape_value(&request->shape));
}

bool query_request_read(const json_t *task, Arena *arena, QueryRequest *request, Error *error) {
  json_t *table = NULL;
  json_t *shape = NULL;
  return unpack(task, error, "{s:o, s:o}", "table", &table, "shape", &shape) &&
         read_table(table, arena, &request->table, error) &&
         read_shape(shape, arena, &request->shape, error);
}

static bool is_in_word(char byte) {
  return isalnum((unsigned char)byte) || byte == '_';
}

bool sql_mentions(Text sql, const char *name) {
  for (const char *at = sql.data; *name && (at = strcasestr(at, name)); at++)
    if ((at == sql.data || !is_in_word(at[-1])) && !is_in_word(at[strlen(name)]))
      return true;
  return false;
}

json_t *statement_request_write(const StatementRequest *request, Error *error) {
  SCOPED(json_release) json_t *tables = json_array();
  for (size_t i = 0; i < request->count; i++) {
    const NamedTable *table = &request->tables[i];
    if (!json_push(tables,
                   json_pack("[s, s, o]", table->job, table->name, table_value(&table->source)),
                   error))
      return NULL;
  }
  return json_build(error, "{s:s, s:o, s:O, s:s}", "task", "statement", "sql",
                    json_bytes(request->sql), "tables", tables, "known", request->known);
}

bool statement_request_read(const json_t *task, Arena *arena, StatementRequest *request,
                            Error *error) {
  json_t *sql = NULL;
  json_t *tables = NULL;
  if (!unpack(task, error, "{s:o, s:o, s:s}", "sql", &sql, "tables", &tables, "known",
              &request->known) ||
      !json_to_bytes(sql, arena, &request->sql, error))
    return false;
  request->count = json_array_size(tables);
  if (!(request->tables = ARENA_NEW(arena, NamedTable, request->count, error)))
    return false;
  for (size_t i = 0; i < request->count; i++) {
    NamedTable *table = &request->tables[i];
    json_t *source = NULL;
    if (!unpack(json_array_get(tables, i), error, "[s, s, o]", &table->job, &table->name,
                &source) ||
        !read_table(source, arena, &table->source, error))
      return false;
  }
  return true;
}

json_t *compare_request_write(const CompareRequest *request, Error *error) {
  return json_build(error, "{s:s, s:s, s:[s, s], s:[o, o], s:b, s:b}", "task", "compare", "type",
                    request->type, "jobs", request->job_ids[0], request->job_ids[1], "tables",
                    table_value(&request->tables[0]), table_value(&request->tables[1]), "unchanged",
                    request->with_unchanged, "size_diff", request->as_size_diff);
}

bool compare_request_read(const json_t *task, Arena *arena, CompareRequest *request, Error *error) {
  json_t *tables[2] = {0};
  int with_unchanged = 0;
  int as_size_diff = 0;
  if (!unpack(task, error, "{s:s, s:[s, s], s:[o, o], s:b, s:b}", "type", &request->type, "jobs",
              &request->job_ids[0], &request->job_ids[1], "tables", &tables[0], &tables[1],
              "unchanged", &with_unchanged, "size_diff", &as_size_diff))
    return false;
  request->with_unchanged = with_unchanged;
  request->as_size_diff = as_size_diff;
  return read_table(tables[0], arena, &request->tables[0], error) &&
         read_table(tables[1], arena, &request->tables[1], error);
}

json_t *trend_request_write(const TrendRequest *request, Error *error) {
  return json_build(error, "{s:s, s:s, s:O, s:o, s:b}", "task", "trend", "type", request->type,
                    "jobs", request->jobs, "shape", shape_value(&request->shape), "gaps",
                    request->with_gaps);
}

bool trend_request_read(const json_t *task, Arena *arena, TrendRequest *request, Error *error) {
  json_t *shape = NULL;
  request->with_gaps = json_is_true(json_object_get(task, "gaps"));
  return unpack(task, error, "{s:s, s:o, s:o}", "type", &request->type, "jobs", &request->jobs,
                "shape", &shape) &&
         read_shape(shape, arena, &request->shape, error);
}

json_t *trend_job_write(const TrendJob *job, Error *error) {
  return json_build(error, "{s:s, s:s, s:O, s:o, s:o, s:s, s:s*}", "id", job->id, "time", job->time,
                    "labels", job->labels, "table", table_value(&job->table), "cache",
                    name_value(job->cache), "holder", job->holder, "gap", job->gap);
}

bool trend_job_read(const json_t *item, Arena *arena, TrendJob *job, Error *error) {
  json_t *table = NULL;
  json_t *cache = NULL;
  return unpack(item, error, "{s:s, s:s, s:o, s:o, s:o, s:s, s?s}", "id", &job->id, "time",
                &job->time, "labels", &job->labels, "table", &table, "cache", &cache, "holder",
                &job->holder, "gap", &job->gap) &&
         read_table(table, arena, &job->table, error) &&
         read_name(cache, arena, &job->cache, error);
}

bool table_open(TableSource *table, Arena *arena, Error *error) {
  table->section.file = file_open_to_read(arena, table->path, error);
  return table->section.file >= 0;
}

bool table_end(RowWriter *writer, TableSummary summary, Error *error) {
  Value row[] = {value_unsigned(summary.rows), value_unsigned(summary.total_rows),
                 value_integer(summary.has_hashes)};
  row_writer_row(writer, CHANNEL_NOTES, (Schema)SCHEMA_OF(summary_columns), row);
  return row_writer_end(writer, error);
}

bool table_read_summary(Section table, TableSummary *summary, Error *error) {
  SCOPED(row_reader_free) RowReader reader = {0};
  row_reader_start(&reader, table);
  Value row[COUNT_OF(summary_columns)];
  if (!row_reader_row(&reader, CHANNEL_NOTES, (Schema)SCHEMA_OF(summary_columns), row))
    return row_reader_check(&reader, error) &&
           FAIL(error, ERROR_STORE_DAMAGED, "a table has no summary");
  *summary = (TableSummary){row[0].natural, row[1].natural, row[2].integer != 0};
  return true;
}
