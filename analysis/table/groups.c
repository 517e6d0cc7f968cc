#include "analysis/table/groups.h"

#include "analysis/table/encoding.h"

#include <stdlib.h>

void groups_free(Groups *groups) {
  array_free(&groups->rows);
  interner_free(&groups->keys);
  buffer_free(&groups->key);
  arena_free(&groups->arena);
  groups->latest = NULL;
}

static bool keep_value(Groups *groups, const Column *column, Value *kept, const Value *value,
                       Error *error) {
  *kept = *value;
  return value->is_null || !type_is_text(column->type) ||
         arena_keep(&groups->arena, &kept->text, error);
}

// A MERGE_SAME value that met a different one. It reads as null, but takes no later value.
static Value conflict(void) {
  return (Value){.integer = 1, .is_null = true};
}

static bool add_to_sum(const Column *column, Value *sum, const Value *value, Error *error) {
  if (column->type == TYPE_REAL)
    sum->real += value->real;
  else if (__builtin_add_overflow(sum->integer, value->integer, &sum->integer))
    return FAIL(error, ERROR_OVERFLOW, "the sum of '%s' does not fit in a signed 64-bit integer",
                column->name);
  return true;
}

static bool merge_value(Groups *groups, const Column *column, Value *merged, const Value *value,
                        Error *error) {
  if (column->merge == MERGE_NONE)
    *merged = conflict();
  if (column->merge == MERGE_KEY || value->is_null)
    return true;
  if (merged->is_null)
    return merged->integer == conflict().integer ||
           keep_value(groups, column, merged, value, error);
  if (column->merge == MERGE_SUM)
    return add_to_sum(column, merged, value, error);
  int order = value_compare(column->type, value, merged);
  if (column->merge == MERGE_SAME && order != 0)
    *merged = conflict();
  else if (column->merge == MERGE_MAX ? order > 0 : order < 0)
    return keep_value(groups, column, merged, value, error);
  return true;
}

static bool add_new_row(Groups *groups, const Value *row, Error *error) {
  Value *kept = ARENA_NEW(&groups->arena, Value, groups->schema.count, error);
  if (!kept)
    return false;
  for (size_t i = 0; i < groups->schema.count; i++)
    if (!keep_value(groups, &groups->schema.columns[i], &kept[i], &row[i], error))
      return false;
  groups->latest = kept;
  return ARRAY_PUSH(&groups->rows, kept, error);
}

bool groups_add(Groups *groups, const Value *row, Error *error) {
  const Column *columns = groups->schema.columns;
  groups->key.size = 0;
  for (size_t i = 0; i < groups->schema.count; i++)
    if (columns[i].merge == MERGE_KEY)
      value_encode(&groups->key, columns[i].type, &row[i]);
  size_t number = 0;
  if (!buffer_check(&groups->key, error) ||
      !interner_add(&groups->keys, buffer_text(&groups->key), &number, error))
    return false;
  if (number == groups->rows.count)
    return add_new_row(groups, row, error);
  groups->latest = groups->rows.items[number];
  for (size_t i = 0; i < groups->schema.count; i++)
    if (!merge_value(groups, &columns[i], &groups->latest[i], &row[i], error))
      return false;
  return true;
}

typedef struct {
  Schema schema;
  size_t descending; // Past the last column where only the keys count.
} Order;

static int compare_rows(const void *left, const void *right, void *context) {
  const Order *by = context;
  const Column *columns = by->schema.columns;
  const Value *a = *(Value *const *)left;
  const Value *b = *(Value *const *)right;
  size_t first = by->descending;
  int order =
      first < by->schema.count ? value_compare(columns[first].type, b + first, a + first) : 0;
  for (size_t i = 0; order == 0 && i < by->schema.count; i++)
    if (columns[i].merge == MERGE_KEY)
      order = value_compare(columns[i].type, &a[i], &b[i]);
  return order;
}

void groups_sort_descending(Groups *groups, size_t column) {
  Order order = {groups->schema, column};
  if (groups->rows.count > 1)
    qsort_r((void *)groups->rows.items, groups->rows.count, sizeof(Value *), compare_rows, &order);
}

void groups_sort_by_keys(Groups *groups) {
  groups_sort_descending(groups, groups->schema.count);
}
