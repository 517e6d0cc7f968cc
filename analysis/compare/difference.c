#include "analysis/compare/comparison.h"

typedef struct {
  const Value *base; // Either may be NULL.
  const Value *head;
  const char *change;
  uint64_t size; // Of the largest difference in a sum.
  size_t order;
} Entry;

typedef struct {
  const Comparison *comparison;
  bool with_unchanged;
  ARRAY(Entry) entries;
  ARRAY(Column) columns;
  Arena arena;
} Difference;

static void difference_free(Difference *difference) {
  array_free(&difference->entries);
  array_free(&difference->columns);
  arena_free(&difference->arena);
}

static bool has_delta(ColumnUse use) {
  return use == USE_SUM || use == USE_LEVEL || use == USE_RATIO;
}

static Value cell(const Value *row, size_t i) {
  return row ? row[i] : value_null();
}

static bool subtract(const Columns *columns, const Entry *entry, size_t i, Value *delta,
                     Error *error) {
  const Column *column = &columns->schema.columns[i];
  Value base = cell(entry->base, i);
  Value head = cell(entry->head, i);
  *delta = value_null();
  if (columns->uses[i] == USE_SUM ? base.is_null && head.is_null : base.is_null || head.is_null)
    return true;
  if (column->type == TYPE_REAL) {
    *delta = value_real(head.real - base.real);
    return true;
  }
  *delta = value_integer(0);
  bool overflows = column->type == TYPE_UNSIGNED
                       ? __builtin_sub_overflow(head.natural, base.natural, &delta->integer)
                       : __builtin_sub_overflow(head.is_null ? 0 : head.integer,
                                                base.is_null ? 0 : base.integer, &delta->integer);
  return !overflows ||
         FAIL(error, ERROR_OVERFLOW, "a difference in '%s' does not fit in a signed 64-bit integer",
              column->name);
}

static bool differ(const Comparison *comparison, const Value *base, const Value *head) {
  Schema schema = comparison->sides[SIDE_BASE].schema;
  for (size_t i = 0; i < schema.count; i++)
    if (comparison_counts(comparison, i) &&
        value_compare(schema.columns[i].type, &base[i], &head[i]) != 0)
      return true;
  return false;
}

static bool add_entry(Difference *difference, const Value *base, const Value *head, Error *error) {
  const Columns *columns = &difference->comparison->columns;
  bool is_unchanged = base && head && !differ(difference->comparison, base, head);
  if (is_unchanged && !difference->with_unchanged)
    return true;
  Entry entry = {base, head, is_unchanged ? "unchanged" : "changed", 0, difference->entries.count};
  if (!base || !head)
    entry.change = head ? "added" : "removed";
  for (size_t i = 0; i < columns->schema.count; i++) {
    Value delta = {0};
    if (columns->uses[i] == USE_SUM && !subtract(columns, &entry, i, &delta, error))
      return false;
    if (!delta.is_null)
      entry.size = larger(entry.size, delta.integer < 0 ? -delta.natural : delta.natural);
  }
  return ARRAY_PUSH(&difference->entries, entry, error);
}

static int compare_entries(const void *left, const void *right) {
  const Entry *a = left;
  const Entry *b = right;
  if (a->size != b->size)
    return a->size > b->size ? -1 : 1;
  return (a->order > b->order) - (a->order < b->order);
}

static bool list_entries(Difference *difference, Error *error) {
  const Comparison *comparison = difference->comparison;
  const Pairs *pairs = &comparison->pairs;
  for (size_t i = 0; i < pairs->count[SIDE_HEAD]; i++)
    if (!add_entry(difference, comparison_row(comparison, SIDE_BASE, pairs->partner[SIDE_HEAD][i]),
                   comparison_row(comparison, SIDE_HEAD, i), error))
      return false;
  for (size_t i = 0; i < pairs->count[SIDE_BASE]; i++)
    if (pairs->partner[SIDE_BASE][i] == NO_PARTNER &&
        !add_entry(difference, comparison_row(comparison, SIDE_BASE, i), NULL, error))
      return false;
  ARRAY_SORT(&difference->entries, compare_entries);
  return true;
}

static bool add_column(Difference *difference, Column column, const char *suffix, Error *error) {
  column.name = arena_printf(&difference->arena, error, "%s_%s", column.name, suffix);
  column.joined = JOINED_KEPT;
  return column.name && ARRAY_PUSH(&difference->columns, column, error);
}

static bool add_value_columns(Difference *difference, Column column, ColumnUse use, Error *error) {
  Column delta = {.name = column.name,
                  .type = use == USE_RATIO ? TYPE_REAL : TYPE_INTEGER,
                  .merge = use == USE_SUM ? MERGE_SUM : MERGE_NONE};
  return add_column(difference, column, "base", error) &&
         add_column(difference, column, "head", error) &&
         (!has_delta(use) || add_column(difference, delta, "delta", error));
}

static bool list_columns(Difference *difference, Error *error) {
  const Columns *columns = &difference->comparison->columns;
  const Column *all = columns->schema.columns;
  for (size_t i = 0; i < columns->schema.count; i++)
    if (columns->uses[i] <= USE_KEY && !ARRAY_PUSH(&difference->columns, all[i], error))
      return false;
  if (!ARRAY_PUSH(&difference->columns, (Column)COLUMN("change", TEXT, KEY, ""), error))
    return false;
  for (size_t i = 0; i < columns->schema.count; i++)
    if (columns->uses[i] > USE_KEY &&
        !add_value_columns(difference, all[i], columns->uses[i], error))
      return false;
  return difference->columns.count <= SCHEMA_MAX_COLUMNS ||
         FAIL(error, ERROR_ANALYSIS_FAILED,
              "the comparison would have %zu columns, and a table can have %d; run both jobs with "
              "parameters that give fewer",
              difference->columns.count, SCHEMA_MAX_COLUMNS);
}

static bool fill_row(const Columns *columns, const Entry *entry, Value *out, Error *error) {
  for (size_t i = 0; i < columns->schema.count; i++)
    if (columns->uses[i] <= USE_KEY)
      *out++ = cell(entry->head ? entry->head : entry->base, i);
  *out++ = value_string(entry->change);
  for (size_t i = 0; i < columns->schema.count; i++) {
    if (columns->uses[i] <= USE_KEY)
      continue;
    *out++ = cell(entry->base, i);
    *out++ = cell(entry->head, i);
    if (has_delta(columns->uses[i]) && !subtract(columns, entry, i, out++, error))
      return false;
  }
  return true;
}

bool difference_write(const Comparison *comparison, bool with_unchanged, RowWriter *writer,
                      uint64_t *rows, Error *error) {
  SCOPED(difference_free)
  Difference difference = {.comparison = comparison, .with_unchanged = with_unchanged};
  if (!list_columns(&difference, error) || !list_entries(&difference, error))
    return false;
  Schema schema = {difference.columns.items, difference.columns.count};
  Value *row = ARENA_NEW(&difference.arena, Value, schema.count, error);
  if (!row)
    return false;
  row_writer_schema(writer, schema);
  for (size_t i = 0; i < difference.entries.count; i++) {
    if (!fill_row(&comparison->columns, &difference.entries.items[i], row, error))
      return false;
    row_writer_row(writer, CHANNEL_ROWS, schema, row);
  }
  *rows = difference.entries.count;
  return true;
}
