#include "analysis/stats/remarks/key_sums.h"

#include "analysis/stats/remarks/figures.h"

const Column key_cell_columns[CELL_SIZE] = {
    COLUMN("group", TEXT, KEY, "The row"),
    COLUMN("key", TEXT, KEY, "The column"),
    COLUMN("high", INTEGER, SUM, "The sum of the values' upper halves"),
    COLUMN("low", INTEGER, SUM, "The sum of the values' lower halves"),
};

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
  SCOPED(key_sums_free) KeySums sums = {mapping, .cells.schema = SCHEMA_OF(key_cell_columns)};
  if (!remarks_walk(mapping, &settings->filter, add_remark, &sums, error) ||
      !buffer_check(&mapping->scratch, error))
    return false;
  map_groups(mapping, &sums.cells);
  remarks_tally_unlocated(mapping, sums.unlocated);
  return true;
}
