// Counts remarks, or sums their integer arguments, as `llvm-remarkutil count` does.
#include "analysis/base/array.h"
#include "analysis/stats/analysis.h"
#include "analysis/stats/remarks/walk.h"

typedef enum { BY_SOURCE, BY_FUNCTION, BY_FUNCTION_WITH_LOCATION, BY_TOTAL } Grouping;

static const struct {
  const char *choice;
  Column column;
} groupings[] = {
    [BY_SOURCE] = {"source", COLUMN("Source", TEXT, KEY, "The file of the remarks' location")},
    [BY_FUNCTION] = {"function", COLUMN("Function", SYMBOL, KEY, "The remarks' function")},
    // The misspelling is llvm-remarkutil's, and scripts that read its output depend on it.
    [BY_FUNCTION_WITH_LOCATION] = {"function-with-loc", COLUMN("FuctionWithDebugLoc", TEXT, KEY,
                                                               "The remarks' file and function")},
    [BY_TOTAL] = {"total", COLUMN("Total", TEXT, KEY, "The word Total")},
};

static const Parameter parameters[] = {
    {.name = "count_by",
     .kind = PARAMETER_CHOICE,
     .help = "Count the remarks, or sum their integer arguments with a column for each key",
     .fallback = "remark-name",
     .choices = "remark-name,arg"},
    {.name = "args",
     .kind = PARAMETER_LIST,
     .help = "The keys that count_by=arg sums; all, if neither this nor rargs is given"},
    {.name = "rargs",
     .kind = PARAMETER_TEXTS,
     .help = "A regular expression for the keys that count_by=arg sums"},
    {.name = "group_by",
     .kind = PARAMETER_CHOICE,
     .help = "What a row stands for; source and function-with-loc leave out remarks with no "
             "location",
     .fallback = "source",
     .choices = "source,function,function-with-loc,total"},
    REMARK_FILTER_PARAMETERS,
};

static const Column columns[] = {
    COLUMN("Source", TEXT, KEY,
           "The group. By group_by, the column is Source, Function, FuctionWithDebugLoc (as "
           "llvm-remarkutil spells it) or Total"),
    COLUMN("Count", INTEGER, SUM,
           "The number of remarks. With count_by=arg there is a column for each key instead"),
};

// A mapped row is one cell of the result. With a null group it only claims its column, and with a
// null key only its row. Values span both the signed and the unsigned 64-bit range, so each is
// summed as high * 2^32 + low: whether a sum fits then does not depend on the order of the inputs.
enum { CELL_GROUP, CELL_KEY, CELL_HIGH, CELL_LOW, CELL_SIZE };
static const Column cell_columns[CELL_SIZE] = {
    COLUMN("group", TEXT, KEY, "The row"),
    COLUMN("key", TEXT, KEY, "The column"),
    COLUMN("high", INTEGER, SUM, "The sum of the values' upper halves"),
    COLUMN("low", INTEGER, SUM, "The sum of the values' lower halves"),
};

typedef struct {
  int64_t high;
  int64_t low;
} Halves;

typedef struct {
  RemarkFilter filter;
  Grouping grouping;
  bool sums_arguments;
  Matcher *keys; // With none, every key is wanted.
  size_t key_count;
} Settings;

static bool prepare_keys(const Arguments *arguments, Arena *arena, Settings *settings,
                         Error *error) {
  Argument texts = argument_named(arguments, "args");
  Argument patterns = argument_named(arguments, "rargs");
  settings->key_count = texts.count + patterns.count;
  settings->keys = ARENA_NEW(arena, Matcher, settings->key_count, error);
  if (!settings->keys)
    return false;
  for (size_t i = 0; i < settings->key_count; i++) {
    bool is_pattern = i >= texts.count;
    Text source = is_pattern ? patterns.values[i - texts.count] : text_trim(texts.values[i]);
    if (!matcher_make(source, is_pattern, arena, &settings->keys[i], error))
      return FAIL_WITHIN(error, "rargs");
  }
  return true;
}

static bool prepare(const Arguments *arguments, Arena *arena, const void **prepared, Error *error) {
  Settings *settings = ARENA_NEW(arena, Settings, 1, error);
  if (!settings)
    return false;
  for (Grouping grouping = 0; grouping < COUNT_OF(groupings); grouping++)
    if (strcmp(argument_string(arguments, "group_by"), groupings[grouping].choice) == 0)
      settings->grouping = grouping;
  settings->sums_arguments = strcmp(argument_string(arguments, "count_by"), "arg") == 0;
  *prepared = settings;
  return prepare_keys(arguments, arena, settings, error) &&
         remark_filter_prepare(arguments, arena, &settings->filter, error);
}

typedef struct {
  const Settings *settings;
  Groups cells;
  Buffer joined_name;
  int64_t remark_number;
  int64_t unlocated;
  // Only a key's first integer in a remark counts, so each key notes the last remark it served.
  Interner keys;
  ARRAY(int64_t) last_remark;
} Counter;

static void counter_free(Counter *counter) {
  groups_free(&counter->cells);
  buffer_free(&counter->joined_name);
  interner_free(&counter->keys);
  array_free(&counter->last_remark);
}

static Value group_of(Counter *counter, const Remark *remark) {
  Grouping grouping = counter->settings->grouping;
  if (grouping == BY_FUNCTION)
    return value_text(remark->function);
  if (grouping == BY_TOTAL)
    return value_text(TEXT("Total"));
  if (!remark->location.present)
    return value_null();
  if (grouping == BY_SOURCE)
    return value_text(remark->location.file);
  counter->joined_name.size = 0;
  buffer_append(&counter->joined_name, remark->location.file);
  buffer_append_byte(&counter->joined_name, ':');
  buffer_append(&counter->joined_name, remark->function);
  return value_text(buffer_text(&counter->joined_name));
}

static bool add_cell(Counter *counter, Value group, Value key, Halves value, Error *error) {
  Value cell[CELL_SIZE] = {group, key, value_integer(value.high), value_integer(value.low)};
  return groups_add(&counter->cells, cell, error);
}

static bool is_integer(Text text) {
  text_consume(&text, TEXT("-"));
  for (size_t i = 0; i < text.size; i++)
    if (text.data[i] < '0' || text.data[i] > '9')
      return false;
  return text.size != 0;
}

static bool split_integer(const RemarkArgument *argument, Halves *value, Error *error) {
  Text digits = argument->value;
  int64_t sign = text_consume(&digits, TEXT("-")) ? -1 : 1;
  uint64_t magnitude = 0;
  if (!text_to_unsigned(digits, &magnitude))
    return FAIL(error, ERROR_OVERFLOW, "the value %.*s of '%.*s' does not fit in 64 bits",
                TEXT_ARGS(argument->value), TEXT_ARGS(argument->key));
  *value = (Halves){sign * (int64_t)(magnitude >> 32), sign * (int64_t)(magnitude & UINT32_MAX)};
  return true;
}

static bool add_argument(Counter *counter, Value group, const RemarkArgument *argument,
                         Error *error) {
  size_t key = 0;
  if (!interner_add(&counter->keys, argument->key, &key, error) ||
      (key == counter->last_remark.count && !ARRAY_PUSH(&counter->last_remark, 0, error)))
    return false;
  if (counter->last_remark.items[key] == counter->remark_number)
    return true;
  counter->last_remark.items[key] = counter->remark_number;
  Halves value = {0};
  return (group.is_null || split_integer(argument, &value, error)) &&
         add_cell(counter, group, value_text(argument->key), value, error);
}

// Adds the arguments that `wanted` matches, or all if it is NULL.
static bool add_arguments(Counter *counter, Value group, const Remark *remark,
                          const Matcher *wanted, Error *error) {
  for (size_t i = 0; i < remark->argument_count; i++) {
    const RemarkArgument *argument = &remark->arguments[i];
    bool matched = true;
    if (!is_integer(argument->value))
      continue;
    if ((wanted && !matcher_test(wanted, argument->key, &matched, error)) ||
        (matched && !add_argument(counter, group, argument, error)))
      return false;
  }
  return true;
}

static bool count_remark(void *context, const Remark *remark, Error *error) {
  Counter *counter = context;
  const Settings *settings = counter->settings;
  Value group = group_of(counter, remark);
  counter->unlocated += group.is_null;
  counter->remark_number++;
  if (!settings->sums_arguments)
    return add_cell(counter, group, value_text(TEXT("Count")), (Halves){.low = 1}, error);
  for (size_t i = 0; i < settings->key_count; i++)
    if (!add_arguments(counter, group, remark, &settings->keys[i], error))
      return false;
  return (settings->key_count || add_arguments(counter, group, remark, NULL, error)) &&
         add_cell(counter, group, value_null(), (Halves){0}, error);
}

static bool map(Mapping *mapping, Error *error) {
  const Settings *settings = mapping->settings;
  SCOPED(counter_free) Counter counter = {settings, .cells.schema = SCHEMA_OF(cell_columns)};
  if (!remarks_walk(mapping, &settings->filter, count_remark, &counter, error) ||
      !buffer_check(&counter.joined_name, error))
    return false;
  for (size_t i = 0; i < counter.cells.rows.count; i++)
    map_row(mapping, counter.cells.rows.items[i]);
  remarks_tally_unlocated(mapping, counter.unlocated);
  return true;
}

// The result's columns after the first are `keys`, in order of first appearance.
typedef struct {
  Groups cells;
  Interner keys;
  Column *columns;
} Table;

static void table_free(Table *table) {
  groups_free(&table->cells);
  interner_free(&table->keys);
}

static bool make_columns(Finishing *finishing, Table *table, Error *error) {
  const Settings *settings = finishing->settings;
  size_t number = 0;
  if (!settings->sums_arguments && !interner_add(&table->keys, TEXT("Count"), &number, error))
    return false;
  for (size_t i = 0; i < table->cells.rows.count; i++) {
    const Value *key = &table->cells.rows.items[i][CELL_KEY];
    if (!key->is_null && !interner_add(&table->keys, key->text, &number, error))
      return false;
  }
  size_t count = table->keys.keys.count;
  if (count >= SCHEMA_MAX_COLUMNS)
    return FAIL(error, ERROR_ANALYSIS_FAILED,
                "%zu keys are too many columns; pick at most %d with args or rargs", count,
                SCHEMA_MAX_COLUMNS - 1);
  table->columns = ARENA_NEW(finishing->arena, Column, count + 1, error);
  if (!table->columns)
    return false;
  table->columns[0] = groupings[settings->grouping].column;
  const char *help = settings->sums_arguments ? "The sum of this key" : "The number of remarks";
  for (size_t i = 0; i < count; i++) {
    const char *name = arena_string(finishing->arena, table->keys.keys.items[i], error);
    if (!name)
      return false;
    table->columns[i + 1] = (Column)COLUMN(name, INTEGER, SUM, help);
  }
  return true;
}

// The cell's column in the result, or 0 if it has no value to show.
static size_t column_of(const Table *table, const Value *cell) {
  size_t key = 0;
  bool shown = !cell[CELL_GROUP].is_null && !cell[CELL_KEY].is_null &&
               interner_find(&table->keys, cell[CELL_KEY].text, &key);
  return shown ? key + 1 : 0;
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
  for (size_t i = 0; i < table->cells.rows.count; i++) {
    const Value *cell = table->cells.rows.items[i];
    Value sum;
    size_t column = join_halves(cell, TYPE_INTEGER, &sum) ? 0 : column_of(table, cell);
    if (column) {
      table->columns[column].type = TYPE_UNSIGNED;
      table->columns[column].merge = MERGE_SAME;
    }
  }
}

// The cells are sorted, so those of one row are together.
static bool write_rows(Finishing *finishing, const Table *table, Error *error) {
  size_t width = table->keys.keys.count + 1;
  Value *row = ARENA_NEW(finishing->arena, Value, width, error);
  if (!row)
    return false;
  Value *const *cells = table->cells.rows.items;
  for (size_t i = 0, count = table->cells.rows.count; i < count; i++) {
    size_t column = column_of(table, cells[i]);
    if (column && !join_halves(cells[i], table->columns[column].type, &row[column]))
      return FAIL(error, ERROR_OVERFLOW, "the sums of '%s' do not fit in 64 bits",
                  table->columns[column].name);
    row[0] = cells[i][CELL_GROUP];
    if (!row[0].is_null && (i + 1 == count || value_compare(TYPE_TEXT, row, cells[i + 1]) != 0)) {
      finish_row(finishing, row);
      memset(row, 0, width * sizeof *row);
    }
  }
  return true;
}

static bool warn_of_unused_keys(Finishing *finishing, const Table *table, Error *error) {
  const Settings *settings = finishing->settings;
  if (!settings->sums_arguments) {
    if (settings->key_count)
      finish_warning(finishing, "args and rargs have no effect without count_by=arg");
    return true;
  }
  for (size_t i = 0; i < settings->key_count; i++) {
    const Matcher *wanted = &settings->keys[i];
    bool matched = false;
    for (size_t key = 0; !matched && key < table->keys.keys.count; key++)
      if (!matcher_test(wanted, table->keys.keys.items[key], &matched, error))
        return false;
    if (!matched)
      finish_warning(finishing, "%s=%.*s matches no key with an integer value",
                     wanted->pattern ? "rargs" : "args", TEXT_ARGS(wanted->source));
  }
  return true;
}

static bool finish(Finishing *finishing, Error *error) {
  const Settings *settings = finishing->settings;
  SCOPED(table_free) Table table = {.cells.schema = SCHEMA_OF(cell_columns)};
  if (!finish_group(finishing, &table.cells, error) || !make_columns(finishing, &table, error))
    return false;
  widen_columns(&table);
  groups_sort_by_keys(&table.cells);
  finish_columns(finishing, (Schema){table.columns, table.keys.keys.count + 1});
  remarks_warn(finishing, &settings->filter);
  return warn_of_unused_keys(finishing, &table, error) && write_rows(finishing, &table, error);
}

ANALYSIS(remark_count) = {
    .name = "remark_count",
    .version = 1,
    .help = "The number of optimization remarks, or the sums of their integer arguments, by source "
            "file or function, over all the inputs. It replaces llvm-remarkutil count.",
    .parameters = PARAMETERS_OF(parameters),
    .columns = SCHEMA_OF(columns),
    .mapped_columns = SCHEMA_OF(cell_columns),
    .plan = {.reads = REMARKS_WALKED, .cost = 1, .prepare = prepare},
    .map = map,
    .finish = finish,
};
