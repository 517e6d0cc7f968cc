#include "analysis/stats/remarks/key_sums.h"

#include "analysis/stats/remarks/figures.h"
#include "analysis/stats/remarks/named_columns.h"

#include <math.h>

const Column key_cell_columns[ORIGIN_COLUMN_COUNT + CELL_SIZE] = {
    ORIGIN_COLUMNS,
    COLUMN("group", TEXT, KEY, "The row"),
    COLUMN("key", TEXT, KEY, "The column"),
    COLUMN("high", INTEGER, SUM, "The sum of the values' upper halves"),
    COLUMN("low", INTEGER, SUM, "The sum of the values' lower halves"),
};

static const Schema cell_schema = {key_cell_columns + ORIGIN_COLUMN_COUNT, CELL_SIZE};

typedef struct {
  int64_t high;
  int64_t low;
} Halves;

bool key_choice_prepare(const Arguments *arguments, Arena *arena, KeyChoice *choice, Error *error) {
  Argument texts = argument_named(arguments, choice->text_parameter);
  Argument patterns = argument_named(arguments, choice->pattern_parameter);
  choice->count = texts.count + patterns.count;
  choice->matchers = ARENA_NEW(arena, Matcher, choice->count, error);
  if (!choice->matchers)
    return false;
  for (size_t i = 0; i < choice->count; i++) {
    bool is_pattern = i >= texts.count;
    Text source = is_pattern ? patterns.values[i - texts.count] : text_trim(texts.values[i]);
    if (!matcher_make(source, is_pattern, arena, &choice->matchers[i], error))
      return FAIL_WITHIN(error, "%s", choice->pattern_parameter);
  }
  return true;
}

typedef struct {
  Mapping *mapping;
  Groups cells;
  int64_t remark_number;
  int64_t unlocated;
  // Only a key's first integer in a remark counts, so each key notes the last remark it served.
  Interner keys;
  ARRAY(int64_t) last_remark;
} KeySums;

static void key_sums_free(KeySums *sums) {
  groups_free(&sums->cells);
  interner_free(&sums->keys);
  array_free(&sums->last_remark);
}

static bool add_cell(KeySums *sums, Value group, Value key, Halves value, Error *error) {
  Value cell[CELL_SIZE] = {group, key, value_integer(value.high), value_integer(value.low)};
  return groups_add(&sums->cells, cell, error);
}

static bool split_integer(Text key, Text integer, Halves *value, Error *error) {
  Text digits = integer;
  int64_t sign = text_consume(&digits, TEXT("-")) ? -1 : 1;
  uint64_t magnitude = 0;
  if (!text_to_unsigned(digits, &magnitude))
    return FAIL(error, ERROR_OVERFLOW, "the value %.*s of '%.*s' does not fit in 64 bits",
                TEXT_ARGS(integer), TEXT_ARGS(key));
  *value = (Halves){sign * (int64_t)(magnitude >> 32), sign * (int64_t)(magnitude & UINT32_MAX)};
  return true;
}

static bool add_if_first(KeySums *sums, Value group, Text key, Text integer, Error *error) {
  size_t number = 0;
  if (!interner_add(&sums->keys, key, &number, error) ||
      (number == sums->last_remark.count && !ARRAY_PUSH(&sums->last_remark, 0, error)))
    return false;
  if (sums->last_remark.items[number] == sums->remark_number)
    return true;
  sums->last_remark.items[number] = sums->remark_number;
  Halves value = {0};
  return (group.is_null || split_integer(key, integer, &value, error)) &&
         add_cell(sums, group, value_text(key), value, error);
}

static bool add_if_matched(KeySums *sums, Value group, const KeyChoice *choice,
                           const Matcher *wanted, const RemarkArgument *argument, Error *error) {
  bool is_integer = figure_is_integer(argument->value);
  if (!is_integer && !(choice->keeps_empty_columns && wanted->pattern))
    return true;
  bool matched = false;
  if (!matcher_test(wanted, argument->key, &matched, error))
    return false;
  if (!matched)
    return true;
  if (!is_integer)
    return add_cell(sums, value_null(), value_text(argument->key), (Halves){0}, error);
  // A text also matches a key with white space around it, which belongs in the text's column.
  Text key = choice->keeps_empty_columns && !wanted->pattern ? wanted->source : argument->key;
  return add_if_first(sums, group, key, argument->value, error);
}

static bool add_arguments(KeySums *sums, Value group, const KeyChoice *choice, const Remark *remark,
                          Error *error) {
  sums->remark_number++;
  for (size_t wanted = 0; wanted < choice->count; wanted++)
    for (size_t i = 0; i < remark->argument_count; i++)
      if (!add_if_matched(sums, group, choice, &choice->matchers[wanted], &remark->arguments[i],
                          error))
        return false;
  for (size_t i = 0; choice->count == 0 && i < remark->argument_count; i++) {
    const RemarkArgument *argument = &remark->arguments[i];
    if (figure_is_integer(argument->value) &&
        !add_if_first(sums, group, argument->key, argument->value, error))
      return false;
  }
  return add_cell(sums, group, value_null(), (Halves){0}, error);
}

static bool add_one(KeySums *sums, const Value *group, Error *error) {
  // Remarks come in long runs of one function and file, which need no search.
  Value *cell = sums->cells.latest;
  if (!cell || group->is_null || cell[CELL_GROUP].is_null ||
      !text_equal(cell[CELL_GROUP].text, group->text))
    return add_cell(sums, *group, value_text(TEXT(COUNT_KEY)), (Halves){.low = 1}, error);
  cell[CELL_LOW].integer++;
  return true;
}

// Null for a remark that lacks the location that it needs.
static Value group_of(const KeySettings *settings, const Remark *remark, Buffer *joined) {
  Grouping grouping = settings->grouping;
  if (grouping == BY_FUNCTION)
    return value_text(remark->function);
  if (grouping == BY_TOTAL)
    return value_text(settings->total_name);
  if (!remark->location.present)
    return value_null();
  if (grouping == BY_SOURCE)
    return value_text(remark->location.file);
  joined->size = 0;
  buffer_append(joined, remark->location.file);
  buffer_append_byte(joined, ':');
  buffer_append(joined, remark->function);
  return value_text(buffer_text(joined));
}

static bool add_remark(void *context, const Remark *remark, Error *error) {
  KeySums *sums = context;
  const KeySettings *settings = sums->mapping->settings;
  Value group = group_of(settings, remark, &sums->mapping->scratch);
  sums->unlocated += group.is_null;
  return settings->counts_remarks ? add_one(sums, &group, error)
                                  : add_arguments(sums, group, &settings->keys, remark, error);
}

bool key_sums_map(Mapping *mapping, Error *error) {
  const KeySettings *settings = mapping->settings;
  SCOPED(key_sums_free) KeySums sums = {mapping, .cells.schema = cell_schema};
  if (!remarks_walk(mapping, &settings->filter, add_remark, &sums, error) ||
      !buffer_check(&mapping->scratch, error))
    return false;
  map_groups(mapping, &sums.cells);
  remarks_tally_unlocated(mapping, sums.unlocated);
  return true;
}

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
  Column fixed[ORIGIN_COLUMN_COUNT + 1]; // Those before it.
  Column *columns;
  Interner groups;
  ARRAY(PlacedCell) placed; // Those that have a row, in the order of the rows.
  uint64_t mapped_rows;
  double magnitude;  // Of all the values together.
  const Value *next; // The mapped row that starts the next batch, or NULL.
} Table;

static void table_free(Table *table) {
  groups_free(&table->cells);
  interner_free(&table->found_keys);
  interner_free(&table->keys);
  interner_free(&table->groups);
  array_free(&table->placed);
}

static bool list_keys(Finishing *finishing, Table *table, Error *error) {
  const KeyChoice *choice = table->layout.choice;
  const char *first_key = table->layout.first_key;
  size_t number = 0;
  if (first_key && !interner_add(&table->keys, text_of(first_key), &number, error))
    return false;
  for (size_t i = 0; choice->keeps_empty_columns && i < choice->count; i++)
    if (!choice->matchers[i].pattern &&
        !interner_add(&table->keys, choice->matchers[i].source, &number, error))
      return false;
  for (const Value *mapped; (mapped = finish_next(finishing)); table->mapped_rows++) {
    const Value *cell = mapped + ORIGIN_COLUMN_COUNT;
    const Value *key = &cell[CELL_KEY];
    table->magnitude +=
        fabs((double)cell[CELL_HIGH].integer) * 0x1p32 + fabs((double)cell[CELL_LOW].integer);
    if (!key->is_null && (!interner_add(&table->keys, key->text, &number, error) ||
                          !interner_add(&table->found_keys, key->text, &number, error)))
      return false;
  }
  // A table needs a column. With no other, it is a zero under the name of what was asked for.
  return table->key_start > 0 || table->keys.keys.count > 0 ||
         interner_add(&table->keys, choice->count ? choice->matchers[0].source : TEXT("all"),
                      &number, error);
}

static bool make_columns(Finishing *finishing, Table *table, Error *error) {
  NamedColumns named = {.fixed = {table->fixed, table->key_start},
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
    Text group = cell[CELL_GROUP].text;
    for (size_t origin = 0; table->layout.per_module && origin < ORIGIN_COLUMN_COUNT; origin++)
      text_next(&group, '\0', &row[origin].text);
    if (table->layout.group_column)
      row[table->key_start - 1] = value_text(group);
    finish_row(finishing, row);
    memset(row, 0, width * sizeof *row);
  }
  if (count == 0 && table->key_start == 0 && !table->next)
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

// For `per_module`, a group's text starts with its project and its module, each ended by a NUL.
static void take_cell(const Table *table, Buffer *group, Value *cell) {
  memcpy(cell, table->next + ORIGIN_COLUMN_COUNT, CELL_SIZE * sizeof *cell);
  if (!table->layout.per_module || cell[CELL_GROUP].is_null)
    return;
  group->size = 0;
  for (size_t i = 0; i < ORIGIN_COLUMN_COUNT; i++) {
    buffer_append(group, table->next[i].text);
    buffer_append_byte(group, '\0');
  }
  buffer_append(group, cell[CELL_GROUP].text);
  cell[CELL_GROUP].text = buffer_text(group);
}

// Only sorted rows are enough to fill a batch, so a new group then ends all those before it.
static bool gather_batch(Finishing *finishing, Table *table, Error *error) {
  SCOPED(buffer_free) Buffer group = {0};
  groups_free(&table->cells);
  interner_free(&table->groups);
  table->placed.count = 0;
  for (; table->next; table->next = finish_next(finishing)) {
    Value cell[CELL_SIZE];
    take_cell(table, &group, cell);
    if (table->cells.rows.count >= ROWS_IN_MEMORY &&
        value_compare(TYPE_TEXT, &cell[CELL_GROUP], &table->cells.latest[CELL_GROUP]) != 0)
      break;
    if (!groups_add(&table->cells, cell, error))
      return false;
  }
  return buffer_check(&group, error) && place_cells(table, error);
}

static bool sort_by_group(Finishing *finishing, KeyLayout layout, Error *error) {
  const char *sql =
      arena_printf(finishing->arena, error, "SELECT * FROM mapped ORDER BY %s%s%s",
                   layout.sorts_rows ? "" : "min(rowid) OVER (PARTITION BY ",
                   layout.per_module ? "c0, c1, c2" : "c2", layout.sorts_rows ? "" : ")");
  return sql && finish_select(finishing, sql, error);
}

// The columns' types must be settled before the first row, which takes a pass of its own.
static bool pass_over_rows(Finishing *finishing, Table *table, bool writes, Error *error) {
  finish_rewind(finishing);
  table->next = finish_next(finishing);
  do {
    if (!gather_batch(finishing, table, error) || (writes && !write_rows(finishing, table, error)))
      return false;
    if (!writes)
      widen_columns(table);
  } while (table->next);
  return true;
}

bool finish_key_table(Finishing *finishing, KeyLayout layout, Error *error) {
  SCOPED(table_free) Table table = {layout, .cells.schema = cell_schema};
  for (size_t i = 0; layout.per_module && i < ORIGIN_COLUMN_COUNT; i++)
    table.fixed[table.key_start++] = key_cell_columns[i];
  if (layout.group_column)
    table.fixed[table.key_start++] = *layout.group_column;
  return list_keys(finishing, &table, error) && make_columns(finishing, &table, error) &&
         (table.mapped_rows <= ROWS_IN_MEMORY || sort_by_group(finishing, layout, error)) &&
         (table.magnitude < 0x1p62 || pass_over_rows(finishing, &table, false, error)) &&
         warn_of_unused_keys(finishing, &table, error) &&
         pass_over_rows(finishing, &table, true, error);
}
