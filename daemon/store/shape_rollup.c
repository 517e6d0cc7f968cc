#include "daemon/store/shape_rollup.h"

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
