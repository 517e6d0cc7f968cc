#include "daemon/jobs/trend_columns.h"

#define LABEL_PREFIX "label."

static const Column own_columns[] = {[TREND_JOB] = COLUMN("job", TEXT, KEY, "The job's id"),
                                     [TREND_TIME] =
                                         COLUMN("time", TEXT, KEY, "When it was created")};
static const Column rows_column = COLUMN("rows", INTEGER, SUM, "The rows that were totalled");

void trend_columns_free(TrendColumns *columns) {
  interner_free(&columns->labels);
  interner_free(&columns->total_names);
  array_free(&columns->totals);
}

static bool names_the_job(Text name) {
  return text_is(name, own_columns[TREND_JOB].name) ||
         text_is(name, own_columns[TREND_TIME].name) || text_starts_with(name, TEXT(LABEL_PREFIX));
}

bool trend_owns_column(Text name) {
  return names_the_job(name) || text_is(name, rows_column.name);
}

static bool add_total(TrendColumns *columns, Column column, Error *error) {
  size_t number = 0;
  if (!interner_add(&columns->total_names, text_of(column.name), &number, error))
    return false;
  Column kept = {.name = columns->total_names.keys.items[number].data,
                 .type = column.type,
                 .merge = column.merge};
  return number < columns->totals.count || ARRAY_PUSH(&columns->totals, kept, error);
}

static size_t first_total(const TrendColumns *columns) {
  return TREND_FIRST_LABEL + columns->labels.keys.count;
}

bool trend_columns_add(TrendColumns *columns, json_t *labels, Schema totals, Error *error) {
  const char *key = NULL;
  const json_t *value = NULL;
  size_t number = 0;
  json_object_foreach(labels, key, value) {
    if (!interner_add(&columns->labels, text_of(key), &number, error))
      return false;
  }
  if (!add_total(columns, rows_column, error))
    return false;
  for (size_t i = 0; i < totals.count; i++)
    if (!add_total(columns, totals.columns[i], error))
      return false;
  return first_total(columns) + columns->totals.count <= SCHEMA_MAX_COLUMNS ||
         FAIL(error, ERROR_BAD_PARAMETER,
              "these jobs have more than %d columns and label keys between them; choose fewer with "
              "label.KEY",
              SCHEMA_MAX_COLUMNS);
}

bool trend_columns_schema(const TrendColumns *columns, Arena *arena, Schema *schema, Error *error) {
  size_t count = first_total(columns) + columns->totals.count;
  Column *next = ARENA_NEW(arena, Column, count, error);
  if (!next)
    return false;
  *schema = (Schema){next, count};
  *next++ = own_columns[TREND_JOB];
  *next++ = own_columns[TREND_TIME];
  for (size_t i = 0; i < columns->labels.keys.count; i++, next++) {
    *next = (Column){
        .name = arena_printf(arena, error, LABEL_PREFIX "%s", columns->labels.keys.items[i].data)};
    if (!next->name)
      return false;
  }
  for (size_t i = 0; i < columns->totals.count; i++, next++) {
    *next = columns->totals.items[i];
    // A column that is named by the data may be called anything.
    if (names_the_job(text_of(next->name)) &&
        !(next->name = arena_printf(arena, error, "result.%s", next->name)))
      return false;
  }
  return true;
}

void trend_columns_fill(const TrendColumns *columns, const json_t *labels, Schema totals,
                        const Value *values, Value *row) {
  for (size_t i = 0; i < columns->labels.keys.count; i++) {
    const char *label =
        json_string_value(json_object_get(labels, columns->labels.keys.items[i].data));
    row[TREND_FIRST_LABEL + i] = label ? value_string(label) : value_null();
  }
  Value *cells = row + first_total(columns);
  for (size_t i = 0; i < columns->totals.count; i++)
    cells[i] = type_is_text(columns->totals.items[i].type) ? value_null() : value_integer(0);
  // Another release may have given a column another type.
  for (size_t i = 0, number = 0; i < totals.count; i++)
    if (interner_find(&columns->total_names, text_of(totals.columns[i].name), &number))
      cells[number] =
          columns->totals.items[number].type == totals.columns[i].type ? values[i] : value_null();
}
