#include "analysis/stats/remarks/key_table.h"

#include "analysis/stats/remarks/named_columns.h"

typedef struct {
  size_t row;
  const Value *cell;
} PlacedCell;

typedef struct {
  KeyLayout layout;
  Groups cells;
  Interner found_keys;
  Interner keys; // The columns from `key_start` on.
  size_t key_start;
  Column *columns;
  Interner groups;
  ARRAY(PlacedCell) placed; // Those that have a row, in the order of the rows.
} Table;

static void table_free(Table *table) {
  groups_free(&table->cells);
  interner_free(&table->found_keys);
  interner_free(&table->keys);
  interner_free(&table->groups);
  array_free(&table->placed);
}

static bool list_keys(Table *table, Error *error) {
  const KeyChoice *choice = table->layout.choice;
  const char *first_key = table->layout.first_key;
  size_t number = 0;
  if (first_key && !interner_add(&table->keys, text_of(first_key), &number, error))
    return false;
  for (size_t i = 0; choice->keeps_empty_columns && i < choice->count; i++)
    if (!choice->matchers[i].pattern &&
        !interner_add(&table->keys, choice->matchers[i].source, &number, error))
      return false;
  for (size_t i = 0; i < table->cells.rows.count; i++) {
    const Value *key = &table->cells.rows.items[i][CELL_KEY];
    if (!key->is_null && (!interner_add(&table->keys, key->text, &number, error) ||
                          !interner_add(&table->found_keys, key->text, &number, error)))
      return false;
  }
  // A table needs a column. With no other, it is a zero under the name of what was asked for.
  return table->layout.group_column || table->keys.keys.count > 0 ||
         interner_add(&table->keys, choice->count ? choice->matchers[0].source : TEXT("all"),
                      &number, error);
}

static bool make_columns(Finishing *finishing, Table *table, Error *error) {
  NamedColumns named = {.fixed = {table->layout.group_column, table->key_start},
                        .position = table->key_start,
                        .names = &table->keys,
                        .help = "The sum of this key"};
  table->columns = finish_named_columns(finishing, named, error);
  return table->columns != NULL;
}

static int compare_rows(const void *left, const void *right) {
  const PlacedCell *a = left;
  const PlacedCell *b = right;
  return (a->row > b->row) - (a->row < b->row);
}

// Sorting brings a row's cells together, so the rows need no search.
static bool place_sorted_cells(Table *table, Error *error) {
  groups_sort_by_keys(&table->cells);
  PlacedCell placed = {0};
  for (size_t i = 0; i < table->cells.rows.count; i++) {
    const Value *cell = table->cells.rows.items[i];
    if (cell[CELL_GROUP].is_null)
      continue;
    placed.row += placed.cell && !text_equal(placed.cell[CELL_GROUP].text, cell[CELL_GROUP].text);
    placed.cell = cell;
    if (!ARRAY_PUSH(&table->placed, placed, error))
      return false;
  }
  return true;
}

static bool place_cells(Table *table, Error *error) {
  if (table->layout.sorts_rows)
    return place_sorted_cells(table, error);
  for (size_t i = 0; i < table->cells.rows.count; i++) {
    PlacedCell placed = {.cell = table->cells.rows.items[i]};
    const Value *group = &placed.cell[CELL_GROUP];
    if (!group->is_null && (!interner_add(&table->groups, group->text, &placed.row, error) ||
                            !ARRAY_PUSH(&table->placed, placed, error)))
      return false;
  }
  ARRAY_SORT(&table->placed, compare_rows);
  return true;
}

// False for a cell that only claims its row.
static bool find_column(const Table *table, const Value *cell, size_t *column) {
  if (cell[CELL_KEY].is_null || !interner_find(&table->keys, cell[CELL_KEY].text, column))
    return false;
  *column += table->key_start;
  return true;
}

// False if the sum is outside the range of `type`.
static bool join_halves(const Value *cell, ColumnType type, Value *sum) {
  int64_t high = 0;
  int64_t low = cell[CELL_LOW].integer;
  if (__builtin_add_overflow(cell[CELL_HIGH].integer, low >> 32, &high))
    return false;
  *sum = value_unsigned((uint64_t)high << 32 | ((uint64_t)low & UINT32_MAX));
  return type == TYPE_UNSIGNED ? high >= 0 && high <= UINT32_MAX
                               : high >= INT32_MIN && high <= INT32_MAX;
}

// A column with a sum past the signed range becomes unsigned, which cannot be summed further.
static void widen_columns(Table *table) {
  for (size_t i = 0; i < table->placed.count; i++) {
    const Value *cell = table->placed.items[i].cell;
    Value sum;
    size_t column = 0;
    if (!join_halves(cell, TYPE_INTEGER, &sum) && find_column(table, cell, &column)) {
      table->columns[column].type = TYPE_UNSIGNED;
      table->columns[column].merge = MERGE_SAME;
    }
  }
}

static bool write_rows(Finishing *finishing, const Table *table, Error *error) {
  size_t width = table->key_start + table->keys.keys.count;
  Value *row = ARENA_NEW(finishing->arena, Value, width, error);
  if (!row)
    return false;
  const PlacedCell *placed = table->placed.items;
  size_t count = table->placed.count;
  for (size_t i = 0; i < count; i++) {
    const Value *cell = placed[i].cell;
    size_t column = 0;
    if (find_column(table, cell, &column) &&
        !join_halves(cell, table->columns[column].type, &row[column]))
      return FAIL(error, ERROR_OVERFLOW, "the sums of '%s' do not fit in 64 bits",
                  table->columns[column].name);
    if (i + 1 < count && placed[i + 1].row == placed[i].row)
      continue;
    if (table->layout.group_column)
      row[0] = cell[CELL_GROUP];
    finish_row(finishing, row);
    memset(row, 0, width * sizeof *row);
  }
  if (count == 0 && !table->layout.group_column)
    finish_row(finishing, row);
  return true;
}

static bool warn_of_unused_keys(Finishing *finishing, const Table *table, Error *error) {
  const KeyChoice *choice = table->layout.choice;
  for (size_t i = 0; i < choice->count; i++) {
    const Matcher *wanted = &choice->matchers[i];
    bool matched = false;
    for (size_t key = 0; !matched && key < table->found_keys.keys.count; key++)
      if (!matcher_test(wanted, table->found_keys.keys.items[key], &matched, error))
        return false;
    if (!matched)
      finish_warning(finishing, "%s=%.*s matches no key with an integer value",
                     wanted->pattern ? choice->pattern_parameter : choice->text_parameter,
                     TEXT_ARGS(wanted->source));
  }
  return true;
}

bool finish_key_table(Finishing *finishing, KeyLayout layout, Error *error) {
  SCOPED(table_free)
  Table table = {layout, .cells.schema = SCHEMA_OF(key_cell_columns),
                 .key_start = layout.group_column ? 1 : 0};
  if (!finish_group(finishing, &table.cells, error) || !list_keys(&table, error) ||
      !make_columns(finishing, &table, error) || !place_cells(&table, error))
    return false;
  widen_columns(&table);
  return warn_of_unused_keys(finishing, &table, error) && write_rows(finishing, &table, error);
}
