#include "analysis/compare/comparison.h"

#include "analysis/base/interner.h"

#include <xxhash.h>

// The data may give a column any name, so only one of the same type and rule is the declared one.
void column_take_role(Column *column, Schema declared) {
  column->role = column->merge == MERGE_KEY ? ROLE_IDENTITY : ROLE_FIGURE;
  for (size_t i = 0; i < declared.count; i++) {
    const Column *other = &declared.columns[i];
    if (other->type == column->type && other->merge == column->merge &&
        strcmp(other->name, column->name) == 0) {
      column->role = other->role;
      column->meaning = other->meaning;
    }
  }
}

static ColumnUse use_of(const Column *column) {
  if (column->role == ROLE_IDENTITY || column->role == ROLE_POSITION)
    return column->meaning >= MEANS_PROJECT && column->meaning <= MEANS_SITE ? USE_LOCATION
                                                                             : USE_KEY;
  if (column->role == ROLE_EXPLANATION)
    return USE_EXPLANATION;
  if (column->type == TYPE_REAL)
    return USE_RATIO;
  if (column->merge == MERGE_SUM)
    return USE_SUM;
  return type_is_text(column->type) || column->type == TYPE_BOOLEAN ? USE_LABEL : USE_LEVEL;
}

static void assign_uses(Columns *columns, Column *all, Schema declared) {
  for (ColumnMeaning meaning = 0; meaning < MEANS_COUNT; meaning++)
    columns->locating[meaning] = NO_COLUMN;
  for (size_t i = 0; i < columns->schema.count; i++) {
    column_take_role(&all[i], declared);
    // The gate reports these two as keys, but rows are paired by them as by any function or file.
    if (all[i].meaning == MEANS_CALLEE || all[i].meaning == MEANS_GROUP)
      all[i].meaning = all[i].meaning == MEANS_CALLEE ? MEANS_FUNCTION : MEANS_FILE;
    columns->uses[i] = use_of(&all[i]);
    if (columns->uses[i] <= USE_KEY)
      all[i].merge = MERGE_KEY;
    if (columns->uses[i] == USE_LOCATION)
      columns->locating[all[i].meaning] = i;
    columns->has_hashes |= all[i].meaning == MEANS_HASH;
  }
}

static size_t append(Columns *columns, Column *all, Column column) {
  size_t i = columns->schema.count++;
  all[i] = column;
  columns->source[SIDE_BASE][i] = columns->source[SIDE_HEAD][i] = NO_COLUMN;
  return i;
}

static bool fail_unlike(const char *name, Error *error) {
  return FAIL(error, ERROR_BAD_PARAMETER,
              "the results cannot be compared, as they do not agree on the column '%s'. Run both "
              "with the same parameters; input=REF needs no second upload",
              name);
}

static bool gather(const Schema tables[SIDE_COUNT], Columns *columns, Column *all, Error *error) {
  SCOPED(interner_free) Interner names = {0};
  for (Side side = 0; side < SIDE_COUNT; side++)
    for (size_t i = 0, number = 0; i < tables[side].count; i++) {
      Column column = tables[side].columns[i];
      if (column.type == TYPE_BOOLEAN && column.merge == MERGE_SUM)
        column.type = TYPE_INTEGER;
      if (!interner_add(&names, text_of(column.name), &number, error))
        return false;
      if (number == columns->schema.count)
        append(columns, all, column);
      if (all[number].type != column.type || all[number].merge != column.merge)
        return fail_unlike(column.name, error);
      columns->source[side][number] = i;
    }
  for (size_t i = 0; i < columns->schema.count; i++)
    if (all[i].merge == MERGE_KEY &&
        (columns->source[SIDE_BASE][i] == NO_COLUMN || columns->source[SIDE_HEAD][i] == NO_COLUMN))
      return fail_unlike(all[i].name, error);
  return true;
}

static bool has_sums(Schema schema) {
  for (size_t i = 0; i < schema.count; i++)
    if (schema.columns[i].merge == MERGE_SUM)
      return true;
  return false;
}

bool columns_unite(const Schema tables[SIDE_COUNT], Schema declared, Columns *columns, Arena *arena,
                   Error *error) {
  size_t most = tables[SIDE_BASE].count + tables[SIDE_HEAD].count + 1;
  Column *all = ARENA_NEW(arena, Column, most, error);
  *columns = (Columns){.schema = {all, 0}, .row_count = NO_COLUMN};
  if (!all || !(columns->uses = ARENA_NEW(arena, ColumnUse, most, error)) ||
      !(columns->source[SIDE_BASE] = ARENA_NEW(arena, size_t, most, error)) ||
      !(columns->source[SIDE_HEAD] = ARENA_NEW(arena, size_t, most, error)) ||
      !gather(tables, columns, all, error))
    return false;
  if (!has_sums(columns->schema))
    columns->row_count = append(columns, all, (Column)COLUMN("rows", INTEGER, SUM, ""));
  assign_uses(columns, all, declared);
  return true;
}

typedef struct {
  RowReader readers[SIDE_COUNT];
  Schema schemas[SIDE_COUNT];
} Tables;

static void tables_free(Tables *tables) {
  row_reader_free(&tables->readers[SIDE_BASE]);
  row_reader_free(&tables->readers[SIDE_HEAD]);
}

void comparison_free(Comparison *comparison) {
  groups_free(&comparison->sides[SIDE_BASE]);
  groups_free(&comparison->sides[SIDE_HEAD]);
  arena_free(&comparison->arena);
}

static Value lacking_value(const Columns *columns, size_t i) {
  if (i == columns->row_count)
    return value_integer(1);
  return type_is_text(columns->schema.columns[i].type) ? value_null() : value_integer(0);
}

static void widen(const Columns *columns, Side side, const Value *stored, Value *row) {
  uint64_t labels = 0;
  for (size_t i = 0; i < columns->schema.count; i++) {
    size_t source = columns->source[side][i];
    row[i] = source == NO_COLUMN ? lacking_value(columns, i) : stored[source];
    if (columns->uses[i] == USE_LABEL && columns->schema.columns[i].type == TYPE_TEXT &&
        !row[i].is_null)
      labels = XXH3_64bits_withSeed(row[i].text.data, row[i].text.size, labels);
  }
  row[columns->schema.count] = value_integer((int32_t)labels); // Narrow, so that sums fit.
}

static bool read_side(Comparison *comparison, Tables *tables, Side side, Error *error) {
  Schema united = comparison->columns.schema;
  Column *kept = ARENA_NEW(&comparison->arena, Column, united.count + 1, error);
  Value *stored = ARENA_NEW(&comparison->arena, Value, united.count, error);
  Value *row = ARENA_NEW(&comparison->arena, Value, united.count + 1, error);
  if (!kept || !stored || !row)
    return false;
  memcpy(kept, united.columns, united.count * sizeof *kept);
  kept[united.count] = (Column)COLUMN("labels", INTEGER, SUM, "");
  comparison->sides[side].schema = (Schema){kept, united.count + 1};
  while (row_reader_row(&tables->readers[side], CHANNEL_ROWS, tables->schemas[side], stored)) {
    widen(&comparison->columns, side, stored, row);
    if (!groups_add(&comparison->sides[side], row, error))
      return false;
  }
  interner_free(&comparison->sides[side].keys); // Nothing more is added, and they are large.
  return row_reader_check(&tables->readers[side], error);
}

bool comparison_read(Comparison *comparison, const Section sections[SIDE_COUNT], Schema declared,
                     Error *error) {
  SCOPED(tables_free) Tables tables = {0};
  for (Side side = 0; side < SIDE_COUNT; side++) {
    row_reader_start(&tables.readers[side], sections[side]);
    if (!row_reader_schema(&tables.readers[side], &comparison->arena, &tables.schemas[side], error))
      return false;
  }
  return columns_unite(tables.schemas, declared, &comparison->columns, &comparison->arena, error) &&
         read_side(comparison, &tables, SIDE_BASE, error) &&
         read_side(comparison, &tables, SIDE_HEAD, error);
}
