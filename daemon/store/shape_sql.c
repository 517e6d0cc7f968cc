#include "daemon/store/shape_sql.h"

#include "analysis/base/array.h"
#include "analysis/base/buffer.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

// Under a LIMIT, SQLite keeps the best rows in a tree. For more than this, a full sort is faster.
enum { LARGEST_TOP = 10000 };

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
} Draft;

static void draft_free(Draft *draft) {
  buffer_free(&draft->sql);
  array_free(&draft->bindings);
}

static void write_sql(Draft *draft, const char *sql) {
  buffer_append(&draft->sql, text_of(sql));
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

static bool bind_operand(Draft *draft, const Condition *condition, const Column *column,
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
  return ARRAY_PUSH(&draft->bindings, binding, error);
}

static bool write_condition(Draft *draft, const Condition *condition, Schema schema, Error *error) {
  // What comes before and after the column, in the order of Operator.
  static const char *const forms[][2] = {{"", " IS ?"},      {"", " IS NOT ?"},   {"", " < ?"},
                                         {"", " <= ?"},      {"", " > ?"},        {"", " >= ?"},
                                         {"instr(", ", ?)"}, {"matches(", ", ?)"}};
  size_t index = 0;
  if (!schema_find(schema, condition->column, &index, error))
    return false;
  if (condition->value.size == 0 && condition->test <= OPERATOR_NE) {
    // CSV shows null and empty text alike, so the empty value stands for both.
    buffer_printf(&draft->sql, " AND ifnull(t.c%zu, x'') %s x''", index,
                  condition->test == OPERATOR_EQ ? "=" : "!=");
    return true;
  }
  const char *const *form = forms[condition->test];
  buffer_printf(&draft->sql, " AND %st.c%zu%s", form[0], index, form[1]);
  return bind_operand(draft, condition, &schema.columns[index], error);
}

static bool is_for_groups(const Draft *draft, const Condition *condition) {
  Schema schema = draft->rollup->schema;
  return !draft->shape->has_rollup ||
         (rollup_counts_rows(draft->rollup) &&
          text_is(condition->column, schema.columns[schema.count - 1].name));
}

// Writes the conditions of the outer level or of the inner one, which only a rollup has.
static bool write_conditions(Draft *draft, bool outer, Error *error) {
  Schema schema = outer ? draft->rollup->schema : draft->rollup->source;
  write_sql(draft, "1");
  for (const Condition *condition = draft->shape->conditions; condition;
       condition = condition->next)
    if (is_for_groups(draft, condition) == outer &&
        !write_condition(draft, condition, schema, error))
      return FAIL_WITHIN(error, "where");
  return true;
}

static bool write_sum(Draft *draft, const Column *column, size_t origin, Error *error) {
  // A sum of nulls is null, but the total of no rows is 0.
  write_sql(draft, "CASE count(*) WHEN 0 THEN 0 ELSE ");
  if (column->type == TYPE_REAL) {
    buffer_printf(&draft->sql, "sum(t.c%zu) END", origin);
    return true;
  }
  buffer_printf(&draft->sql, "exact_sum(t.c%zu, ?) END", origin);
  Binding name = {.type = TYPE_TEXT, .value = value_string(column->name)};
  return ARRAY_PUSH(&draft->bindings, name, error);
}

static bool is_number(ColumnType type) {
  return type == TYPE_INTEGER || type == TYPE_UNSIGNED || type == TYPE_REAL;
}

static void write_key(Draft *draft, size_t index) {
  ColumnType type = draft->rollup->schema.columns[index].type;
  size_t origin = draft->rollup->origins[index];
  if (draft->shape->digits && is_number(type))
    buffer_printf(&draft->sql, "leading(t.c%zu, %d, %u)", origin, (int)type, draft->shape->digits);
  else
    buffer_printf(&draft->sql, "t.c%zu", origin);
}

static bool write_merge(Draft *draft, size_t index, Error *error) {
  const Column *column = &draft->rollup->schema.columns[index];
  size_t origin = draft->rollup->origins[index];
  if (origin == draft->rollup->source.count)
    write_sql(draft, "count(*)");
  else if (column->merge == MERGE_KEY)
    write_key(draft, index);
  else if (column->merge == MERGE_SUM)
    return write_sum(draft, column, origin, error);
  else if (column->merge == MERGE_SAME)
    buffer_printf(&draft->sql, "CASE min(t.c%zu) WHEN max(t.c%zu) THEN min(t.c%zu) END", origin,
                  origin, origin);
  else
    buffer_printf(&draft->sql, "%s(t.c%zu)", column->merge == MERGE_MAX ? "max" : "min", origin);
  return true;
}

static bool write_groups(Draft *draft, Error *error) {
  const Rollup *rollup = draft->rollup;
  write_sql(draft, "(SELECT min(t.rowid) AS rowid");
  for (size_t i = 0; i < rollup->schema.count; i++) {
    // A condition may ask for the count of rows.
    if (!draft->is_used[i] && rollup->origins[i] != rollup->source.count)
      continue;
    write_sql(draft, ", ");
    if (!write_merge(draft, i, error))
      return false;
    buffer_printf(&draft->sql, " AS c%zu", i);
  }
  write_sql(draft, " FROM " SHAPE_SQL_TABLE " AS t WHERE ");
  if (!write_conditions(draft, false, error))
    return false;
  for (size_t i = 0; i < draft->shape->rollup.count; i++) {
    write_sql(draft, i == 0 ? " GROUP BY " : ", ");
    write_key(draft, i);
  }
  write_sql(draft, ")");
  return true;
}

static void write_order(Draft *draft) {
  const Shape *shape = draft->shape;
  write_sql(draft, " ORDER BY ");
  for (size_t i = 0; i < shape->sort.count; i++)
    buffer_printf(&draft->sql, "t.c%zu%s, ", draft->sort_columns[i],
                  shape->sort.items[i].descending ? " DESC" : "");
  write_sql(draft, "t.rowid");
  // A LIMIT of 0, or one with nothing to sort, would end the scan before the tally is whole.
  if (shape->sort.count > 0 && shape->has_limit &&
      larger(shape->offset, shape->limit) < LARGEST_TOP)
    buffer_printf(&draft->sql, " LIMIT %" PRIu64, shape->offset + shape->limit + 1);
}

static bool find_used_columns(Draft *draft, Selection selection, Arena *arena, Error *error) {
  ColumnNames sort = draft->shape->sort;
  draft->sort_columns = ARENA_NEW(arena, size_t, sort.count, error);
  draft->is_used = ARENA_NEW(arena, bool, draft->rollup->schema.count, error);
  if (!draft->sort_columns || !draft->is_used)
    return false;
  for (size_t i = 0; i < sort.count; i++) {
    if (!schema_find(draft->rollup->schema, sort.items[i].name, &draft->sort_columns[i], error))
      return FAIL_WITHIN(error, "sort%s", draft->shape->has_rollup ? ", after the rollup" : "");
    draft->is_used[draft->sort_columns[i]] = true;
  }
  for (size_t i = 0; i < selection.selected_count; i++)
    draft->is_used[selection.selected[i]] = true;
  return true;
}

static bool write_statement(Draft *draft, Selection selection, Error *error) {
  write_sql(draft, "SELECT ");
  for (size_t i = 0; i < selection.selected_count; i++)
    buffer_printf(&draft->sql, "t.c%zu, ", selection.selected[i]);
  write_sql(draft, "t.rowid FROM ");
  if (!draft->shape->has_rollup)
    write_sql(draft, SHAPE_SQL_TABLE);
  else if (!write_groups(draft, error))
    return false;
  write_sql(draft, " AS t WHERE tally(");
  if (!write_conditions(draft, true, error))
    return false;
  write_sql(draft, ")");
  write_order(draft);
  return true;
}

sqlite3_stmt *shape_sql_prepare(QueryEngine *engine, Selection selection, Arena *arena,
                                Error *error) {
  SCOPED(draft_free) Draft draft = {.shape = selection.shape, .rollup = selection.rollup};
  if (!find_used_columns(&draft, selection, arena, error) ||
      !write_statement(&draft, selection, error))
    return NULL;
  const char *sql = buffer_string(&draft.sql, error);
  sqlite3_stmt *statement = sql ? query_prepare(engine, sql, arena, error) : NULL;
  for (size_t i = 0; statement && i < draft.bindings.count; i++) {
    const Binding *binding = &draft.bindings.items[i];
    int place = (int)i + 1;
    int status = binding->pattern ? query_bind_pattern(statement, place, binding->pattern)
                                  : query_bind(statement, place, binding->type, &binding->value);
    if (!query_check(engine, status, error))
      return NULL;
  }
  return statement;
}
