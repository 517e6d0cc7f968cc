#include "analysis/query/sql.h"

#include "analysis/base/array.h"
#include "analysis/base/buffer.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

// Under a LIMIT, SQLite keeps the best rows in a tree. For more than this, a full sort is faster.
enum { LARGEST_TOP = 10000 };

static const Column rows_column = COLUMN("rows", INTEGER, SUM, "The rows in the group");

static void add_column(Rollup *rollup, Column *columns, Column column, size_t origin) {
  rollup->origins[rollup->schema.count] = origin;
  columns[rollup->schema.count++] = column;
}

static void add_merged_columns(Rollup *rollup, Column *columns) {
  Schema grouped_by = rollup->schema;
  for (size_t i = 0; i < rollup->source.count; i++) {
    Column column = rollup->source.columns[i];
    if (column.type == TYPE_BOOLEAN && column.merge == MERGE_SUM)
      column.type = TYPE_INTEGER;
    if (column.merge != MERGE_KEY && column.merge != MERGE_NONE &&
        !schema_has(grouped_by, column.name))
      add_column(rollup, columns, column, i);
  }
  if (!schema_has(rollup->schema, rows_column.name))
    add_column(rollup, columns, rows_column, rollup->source.count);
}

bool rollup_plan(Schema source, const Shape *shape, Arena *arena, Rollup *rollup, Error *error) {
  size_t *origins = ARENA_NEW(arena, size_t, source.count + 1, error);
  Column *columns = ARENA_NEW(arena, Column, source.count + 1, error);
  if (!origins || !columns)
    return false;
  *rollup = (Rollup){source, {columns, 0}, origins};
  if (!shape->has_rollup) {
    for (size_t i = 0; i < source.count; i++)
      add_column(rollup, columns, source.columns[i], i);
    return true;
  }
  for (size_t i = 0, origin = 0; i < shape->rollup.count; i++) {
    if (!schema_find(source, shape->rollup.items[i].name, &origin, error))
      return FAIL_WITHIN(error, "rollup");
    Column key = source.columns[origin];
    key.merge = MERGE_KEY;
    add_column(rollup, columns, key, origin);
  }
  add_merged_columns(rollup, columns);
  return true;
}

// If the rollup adds `rows`, that is its last column.
static bool rollup_counts_rows(const Rollup *rollup) {
  return rollup->schema.count > 0 &&
         rollup->origins[rollup->schema.count - 1] == rollup->source.count;
}

typedef struct {
  ColumnType type;
  Value value;
  const Pattern *pattern; // If set, it is bound instead.
} Binding;

// Both levels of the statement call their input `t`, and its columns c0, c1…
typedef struct {
  const Shape *shape;
  const Rollup *rollup;
  Buffer sql;
  ARRAY(Binding) bindings; // One for each ? in `sql`.
  size_t *sort_columns;
  bool *is_used; // For each column of the rollup. An unused sum costs no time, and cannot overflow.
} SqlWriter;

static void sql_writer_free(SqlWriter *writer) {
  buffer_free(&writer->sql);
  array_free(&writer->bindings);
}

static void write_sql(SqlWriter *writer, const char *sql) {
  buffer_append(&writer->sql, text_of(sql));
}

static bool parse_operand(ColumnType type, Text text, Value *value) {
  char *end = NULL;
  bool flag = false;
  switch (type) {
  case TYPE_INTEGER:
    return text_to_integer(text, &value->integer);
  case TYPE_UNSIGNED:
    return text_to_unsigned(text, &value->natural);
  case TYPE_REAL:
    value->real = strtod(text.data, &end);
    return text.size > 0 && end == text.data + text.size && isfinite(value->real);
  case TYPE_BOOLEAN:
    if (!text_to_flag(text, &flag))
      return false;
    value->integer = flag;
    return true;
  default:
    value->text = text;
    return true;
  }
}

static bool bind_operand(SqlWriter *writer, const Condition *condition, const Column *column,
                         Error *error) {
  static const char *const wanted[TYPE_COUNT] = {[TYPE_INTEGER] = "a signed 64-bit whole number",
                                                 [TYPE_UNSIGNED] =
                                                     "an unsigned 64-bit whole number",
                                                 [TYPE_REAL] = "a finite number",
                                                 [TYPE_BOOLEAN] = "true or false"};
  if (condition->test >= OPERATOR_CONTAINS && !type_is_text(column->type))
    return FAIL(error, ERROR_BAD_PARAMETER,
                "contains and matches are for text, and the type of '%s' is %s", column->name,
                column_type_name(column->type));
  Binding binding = {.type = column->type, .pattern = condition->pattern};
  if (!parse_operand(column->type, condition->value, &binding.value))
    return FAIL(error, ERROR_BAD_PARAMETER, "'%s' is compared with '%.*s', which is not %s",
                column->name, TEXT_ARGS(condition->value), wanted[column->type]);
  return ARRAY_PUSH(&writer->bindings, binding, error);
}

static bool write_condition(SqlWriter *writer, const Condition *condition, Schema schema,
                            Error *error) {
  // What comes before and after the column, in the order of Operator.
  static const char *const forms[][2] = {{"", " IS ?"},      {"", " IS NOT ?"},   {"", " < ?"},
                                         {"", " <= ?"},      {"", " > ?"},        {"", " >= ?"},
                                         {"instr(", ", ?)"}, {"matches(", ", ?)"}};
  size_t index = 0;
  if (!schema_find(schema, condition->column, &index, error))
    return false;
  if (condition->value.size == 0 && condition->test <= OPERATOR_NE) {
    // CSV shows null and empty text alike, so the empty value stands for both.
    buffer_printf(&writer->sql, " AND ifnull(t.c%zu, x'') %s x''", index,
                  condition->test == OPERATOR_EQ ? "=" : "!=");
    return true;
  }
  const char *const *form = forms[condition->test];
  const Column *column = &schema.columns[index];
  buffer_printf(&writer->sql, " AND (%st.c%zu%s", form[0], index, form[1]);
  // A program may hold a name as the first release spelled it.
  bool is_order = condition->test > OPERATOR_NE && condition->test < OPERATOR_CONTAINS;
  if (writer->shape->demangle && column_holds_names(column) && !is_order && !condition->is_having) {
    buffer_printf(&writer->sql, " %s %st.f%zu%s", condition->test == OPERATOR_NE ? "AND" : "OR",
                  form[0], index, form[1]);
    if (!bind_operand(writer, condition, column, error))
      return false;
  }
  write_sql(writer, ")");
  return bind_operand(writer, condition, column, error);
}

static bool is_for_groups(const SqlWriter *writer, const Condition *condition) {
  Schema schema = writer->rollup->schema;
  return condition->is_having || !writer->shape->has_rollup ||
         (rollup_counts_rows(writer->rollup) &&
          text_is(condition->column, schema.columns[schema.count - 1].name));
}

// Writes the conditions of the outer level or of the inner one, which only a rollup has.
static bool write_conditions(SqlWriter *writer, bool outer, Error *error) {
  Schema schema = outer ? writer->rollup->schema : writer->rollup->source;
  write_sql(writer, "1");
  for (const Condition *condition = writer->shape->conditions; condition;
       condition = condition->next)
    if (is_for_groups(writer, condition) == outer &&
        !write_condition(writer, condition, schema, error))
      return FAIL_WITHIN(error, "%s", condition->is_having ? "having" : "where");
  return true;
}

static bool write_sum(SqlWriter *writer, const Column *column, size_t origin, Error *error) {
  // A sum of nulls is null, but the total of no rows is 0.
  write_sql(writer, "CASE count(*) WHEN 0 THEN 0 ELSE ");
  if (column->type == TYPE_REAL) {
    buffer_printf(&writer->sql, "sum(t.c%zu) END", origin);
    return true;
  }
  buffer_printf(&writer->sql, "exact_sum(t.c%zu, ?) END", origin);
  Binding name = {.type = TYPE_TEXT, .value = value_string(column->name)};
  return ARRAY_PUSH(&writer->bindings, name, error);
}

static bool is_number(ColumnType type) {
  return type == TYPE_INTEGER || type == TYPE_UNSIGNED || type == TYPE_REAL;
}

static void write_key(SqlWriter *writer, size_t index) {
  ColumnType type = writer->rollup->schema.columns[index].type;
  size_t origin = writer->rollup->origins[index];
  if (writer->shape->digits && is_number(type))
    buffer_printf(&writer->sql, "leading(t.c%zu, %d, %u)", origin, (int)type,
                  writer->shape->digits);
  else
    buffer_printf(&writer->sql, "t.c%zu", origin);
}

static bool write_merge(SqlWriter *writer, size_t index, Error *error) {
  const Column *column = &writer->rollup->schema.columns[index];
  size_t origin = writer->rollup->origins[index];
  if (origin == writer->rollup->source.count)
    write_sql(writer, "count(*)");
  else if (column->merge == MERGE_KEY)
    write_key(writer, index);
  else if (column->merge == MERGE_SUM)
    return write_sum(writer, column, origin, error);
  else if (column->merge == MERGE_SAME)
    buffer_printf(&writer->sql, "CASE min(t.c%zu) WHEN max(t.c%zu) THEN min(t.c%zu) END", origin,
                  origin, origin);
  else
    buffer_printf(&writer->sql, "%s(t.c%zu)", column->merge == MERGE_MAX ? "max" : "min", origin);
  return true;
}

static bool write_groups(SqlWriter *writer, Error *error) {
  const Rollup *rollup = writer->rollup;
  write_sql(writer, "(SELECT min(t.rowid) AS rowid");
  for (size_t i = 0; i < rollup->schema.count; i++) {
    // A condition may ask for the count of rows.
    if (!writer->is_used[i] && rollup->origins[i] != rollup->source.count)
      continue;
    write_sql(writer, ", ");
    if (!write_merge(writer, i, error))
      return false;
    buffer_printf(&writer->sql, " AS c%zu", i);
  }
  write_sql(writer, " FROM " SQL_TABLE " AS t WHERE ");
  if (!write_conditions(writer, false, error))
    return false;
  for (size_t i = 0; i < writer->shape->rollup.count; i++) {
    write_sql(writer, i == 0 ? " GROUP BY " : ", ");
    write_key(writer, i);
  }
  write_sql(writer, ")");
  return true;
}

static void write_order(SqlWriter *writer) {
  const Shape *shape = writer->shape;
  write_sql(writer, " ORDER BY ");
  for (size_t i = 0; i < shape->sort.count; i++)
    buffer_printf(&writer->sql, "t.c%zu%s, ", writer->sort_columns[i],
                  shape->sort.items[i].descending ? " DESC" : "");
  write_sql(writer, "t.rowid");
  // A LIMIT of 0, or one with nothing to sort, would end the scan before the tally is whole.
  if (shape->sort.count > 0 && shape->has_limit &&
      larger(shape->offset, shape->limit) < LARGEST_TOP)
    buffer_printf(&writer->sql, " LIMIT %" PRIu64, shape->offset + shape->limit + 1);
}

static bool find_used_columns(SqlWriter *writer, Selection selection, Arena *arena, Error *error) {
  ColumnNames sort = writer->shape->sort;
  writer->sort_columns = ARENA_NEW(arena, size_t, sort.count, error);
  writer->is_used = ARENA_NEW(arena, bool, writer->rollup->schema.count, error);
  if (!writer->sort_columns || !writer->is_used)
    return false;
  for (size_t i = 0; i < sort.count; i++) {
    if (!schema_find(writer->rollup->schema, sort.items[i].name, &writer->sort_columns[i], error))
      return FAIL_WITHIN(error, "sort%s", writer->shape->has_rollup ? ", after the rollup" : "");
    writer->is_used[writer->sort_columns[i]] = true;
  }
  for (size_t i = 0; i < selection.selected_count; i++)
    writer->is_used[selection.selected[i]] = true;
  size_t index = 0;
  for (const Condition *condition = writer->shape->conditions; condition;
       condition = condition->next) {
    if (!condition->is_having)
      continue;
    if (!schema_find(writer->rollup->schema, condition->column, &index, error))
      return FAIL_WITHIN(error, "having");
    writer->is_used[index] = true;
  }
  return true;
}

static bool write_statement(SqlWriter *writer, Selection selection, Error *error) {
  write_sql(writer, "SELECT ");
  for (size_t i = 0; i < selection.selected_count; i++)
    buffer_printf(&writer->sql, "t.c%zu, ", selection.selected[i]);
  write_sql(writer, "t.rowid FROM ");
  if (!writer->shape->has_rollup)
    write_sql(writer, SQL_TABLE);
  else if (!write_groups(writer, error))
    return false;
  write_sql(writer, " AS t WHERE tally(");
  if (!write_conditions(writer, true, error))
    return false;
  write_sql(writer, ")");
  write_order(writer);
  return true;
}

sqlite3_stmt *sql_prepare(QueryEngine *engine, Selection selection, Arena *arena, Error *error) {
  SCOPED(sql_writer_free) SqlWriter writer = {.shape = selection.shape, .rollup = selection.rollup};
  if (!find_used_columns(&writer, selection, arena, error) ||
      !write_statement(&writer, selection, error))
    return NULL;
  const char *sql = buffer_string(&writer.sql, error);
  sqlite3_stmt *statement = sql ? query_prepare(engine, sql, arena, error) : NULL;
  for (size_t i = 0; statement && i < writer.bindings.count; i++) {
    const Binding *binding = &writer.bindings.items[i];
    int index = (int)i + 1;
    int status = binding->pattern ? query_bind_pattern(statement, index, binding->pattern)
                                  : query_bind(statement, index, binding->type, &binding->value);
    if (!query_check(engine, status, error))
      return NULL;
  }
  return statement;
}
