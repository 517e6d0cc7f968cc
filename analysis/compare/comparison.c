#include "analysis/compare/comparison.h"

#include <xxhash.h>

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
