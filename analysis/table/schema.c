#include "analysis/table/schema.h"

int value_compare(ColumnType type, const Value *a, const Value *b) {
  if (a->is_null || b->is_null)
    return b->is_null - a->is_null;
  if (type_is_text(type))
    return text_compare(a->text, b->text);
  if (type == TYPE_UNSIGNED)
    return (a->natural > b->natural) - (a->natural < b->natural);
  if (type == TYPE_REAL)
    return (a->real > b->real) - (a->real < b->real);
  return (a->integer > b->integer) - (a->integer < b->integer);
}

const char *column_type_name(ColumnType type) {
  static const char *const names[] = {"text", "text",    "integer", "unsigned",
                                      "real", "boolean", "text"};
  return names[type];
}

const char *merge_rule_name(MergeRule rule) {
  static const char *const names[] = {"key", "sum", "max", "min", "same", "none"};
  return names[rule];
}

const char *column_role_name(ColumnRole role) {
  static const char *const names[] = {"figure", "identity", "position", "explanation"};
  return names[role];
}

const char *column_meaning_name(ColumnMeaning meaning) {
  static const char *const names[MEANS_COUNT] = {
      NULL,   "project", "module", "file",     "function", "line", "column",
      "site", "name",    "hash",   "sentence", "function", "file"};
  return names[meaning];
}

static bool is_origin(const Column *column, const char *name) {
  return column->joined == JOINED_IN_NAME && column->type == TYPE_TEXT &&
         strcmp(column->name, name) == 0;
}

size_t schema_origin_count(Schema schema) {
  bool has_origin = schema.count >= ORIGIN_COLUMN_COUNT &&
                    is_origin(&schema.columns[0], "project") &&
                    is_origin(&schema.columns[1], "module");
  return has_origin ? ORIGIN_COLUMN_COUNT : 0;
}

Schema schema_without_origin(Schema schema) {
  size_t skipped = schema_origin_count(schema);
  return skipped ? (Schema){schema.columns + skipped, schema.count - skipped} : schema;
}

bool schema_has(Schema schema, const char *name) {
  for (size_t i = 0; i < schema.count; i++)
    if (strcmp(schema.columns[i].name, name) == 0)
      return true;
  return false;
}

bool schema_find(Schema schema, Text name, size_t *index, Error *error) {
  for (*index = 0; *index < schema.count; ++*index)
    if (text_is(name, schema.columns[*index].name))
      return true;
  Nearest nearest = {.wanted = name};
  for (size_t i = 0; i < schema.count; i++)
    nearest_offer(&nearest, schema.columns[i].name);
  return FAIL(error, ERROR_UNKNOWN_COLUMN, "there is no column '%.*s'; the nearest is '%s'",
              TEXT_ARGS(name), nearest.best ? nearest.best : "");
}
