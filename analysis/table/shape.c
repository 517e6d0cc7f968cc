#include "analysis/table/shape.h"

#include "analysis/base/escape.h"
#include "analysis/table/schema.h"

#include <float.h>

// SQLite bounds the depth of an expression.
enum { MOST_CONDITIONS = 200 };
// The daemon passes over this many rows in a few milliseconds.
enum { LARGEST_PLAIN_OFFSET = 50000 };

typedef enum {
  SHAPE_COLUMNS,
  SHAPE_WHERE,
  SHAPE_ROLLUP,
  SHAPE_SORT,
  SHAPE_LIMIT,
  SHAPE_OFFSET,
  SHAPE_EXACT,
  SHAPE_NAMES,
  SHAPE_DEMANGLE,
  SHAPE_DIGITS,
  SHAPE_HAVING,
  SHAPE_HEADER,
} ShapeParameter;

static const char *const shape_parameter_names[] = {SHAPE_PARAMETER_NAMES, NULL};

// In the order of Operator.
static const char *const operator_names[] = {"eq", "ne",       "lt",      "le", "gt",
                                             "ge", "contains", "matches", NULL};

static bool find_word(const char *const *words, Text word, size_t *index) {
  for (*index = 0; words[*index]; ++*index)
    if (text_is(word, words[*index]))
      return true;
  return false;
}

static bool keep_unescaped(Arena *arena, Text escaped, Text *kept, Error *error) {
  SCOPED(buffer_free) Buffer bytes = {0};
  unescape_bytes(&bytes, escaped);
  *kept = buffer_text(&bytes);
  return buffer_check(&bytes, error) && arena_keep(arena, kept, error);
}

// Takes a column's name off `rest`, which is left empty or at a separator with no \ before it.
static bool take_name(Text *rest, char separator, Arena *arena, Text *name, Error *error) {
  SCOPED(buffer_free) Buffer spelt = {0};
  for (; rest->size > 0 && rest->data[0] != separator; *rest = text_from(*rest, 1)) {
    if (text_starts_with(*rest, TEXT("\\,")) || text_starts_with(*rest, TEXT("\\:")))
      *rest = text_from(*rest, 1);
    buffer_append_byte(&spelt, rest->data[0]);
  }
  if (!buffer_check(&spelt, error))
    return false;
  if (spelt.size == 0)
    return FAIL(error, ERROR_BAD_PARAMETER, "a column's name is missing");
  return keep_unescaped(arena, buffer_text(&spelt), name, error);
}

static bool add_name(ColumnNames *names, ColumnName added, Error *error) {
  if (names->count == SCHEMA_MAX_COLUMNS)
    return FAIL(error, ERROR_BAD_PARAMETER, "more than %d columns are named", SCHEMA_MAX_COLUMNS);
  for (size_t i = 0; i < names->count; i++)
    if (text_equal(names->items[i].name, added.name))
      return FAIL(error, ERROR_BAD_PARAMETER, "the column '%.*s' is named twice",
                  TEXT_ARGS(added.name));
  names->items[names->count++] = added;
  return true;
}

static bool parse_names(Text list, bool has_directions, Arena *arena, ColumnNames *names,
                        Error *error) {
  names->items = ARENA_NEW(arena, ColumnName, smaller(list.size, SCHEMA_MAX_COLUMNS), error);
  if (!names->items)
    return false;
  do {
    ColumnName column = {.descending = has_directions && text_consume(&list, TEXT("-"))};
    if (!take_name(&list, ',', arena, &column.name, error) || !add_name(names, column, error))
      return false;
  } while (text_consume(&list, TEXT(",")));
  return true;
}

static bool parse_condition(Text text, Arena *arena, Condition *condition, Error *error) {
  if (!take_name(&text, ':', arena, &condition->column, error))
    return false;
  Text word;
  if (!text_consume(&text, TEXT(":")) || !text_contains(text, TEXT(":")) ||
      !text_next(&text, ':', &word))
    return FAIL(error, ERROR_BAD_PARAMETER, "the form is COLUMN:OP:VALUE, as in size:gt:100");
  size_t index = 0;
  if (!find_word(operator_names, word, &index))
    return FAIL(error, ERROR_BAD_PARAMETER,
                "there is no operator '%.*s'; use eq, ne, lt, le, gt, ge, contains or matches",
                TEXT_ARGS(word));
  condition->test = (Operator)index;
  if (condition->test == OPERATOR_MATCHES &&
      !(condition->pattern = pattern_compile(arena, text, error)))
    return false;
  condition->spelling = text;
  return arena_keep(arena, &condition->spelling, error) &&
         keep_unescaped(arena, text, &condition->value, error);
}

static bool add_condition(Shape *shape, Arena *arena, Text text, bool is_having, Error *error) {
  Condition **end = &shape->conditions;
  for (size_t count = 1; *end; end = &(*end)->next)
    if (count++ == MOST_CONDITIONS)
      return FAIL(error, ERROR_BAD_PARAMETER, "there are more than %d conditions", MOST_CONDITIONS);
  Condition *condition = ARENA_NEW(arena, Condition, 1, error);
  if (!condition || !parse_condition(text, arena, condition, error))
    return false;
  condition->is_having = is_having;
  *end = condition;
  return true;
}

static bool parse_count(Text text, uint64_t *count, Error *error) {
  return text_to_unsigned(text, count) ||
         FAIL(error, ERROR_BAD_PARAMETER, "it must be a whole number from 0 to 2^64-1");
}

static bool parse_digits(Text text, unsigned *digits, Error *error) {
  uint64_t count = 0;
  if (!text_to_unsigned(text, &count) || count < 1 || count > DBL_DIG)
    return FAIL(error, ERROR_BAD_PARAMETER, "it must be a whole number from 1 to %d", DBL_DIG);
  *digits = (unsigned)count;
  return true;
}

static bool parse_flag(Text text, bool *flag, Error *error) {
  return text_to_flag(text, flag) || FAIL(error, ERROR_BAD_PARAMETER, "it must be 1 or 0");
}

static bool set(Shape *shape, Arena *arena, ShapeParameter parameter, Text value, Error *error) {
  switch (parameter) {
  case SHAPE_COLUMNS:
    return parse_names(value, false, arena, &shape->columns, error);
  case SHAPE_WHERE:
  case SHAPE_HAVING:
    return add_condition(shape, arena, value, parameter == SHAPE_HAVING, error);
  case SHAPE_HEADER:
    if (!parse_flag(value, &shape->lacks_header, error))
      return false;
    shape->lacks_header = !shape->lacks_header;
    return true;
  case SHAPE_ROLLUP:
    shape->has_rollup = true;
    return value.size == 0 || parse_names(value, false, arena, &shape->rollup, error);
  case SHAPE_SORT:
    return parse_names(value, true, arena, &shape->sort, error);
  case SHAPE_LIMIT:
    shape->has_limit = true;
    return parse_count(value, &shape->limit, error);
  case SHAPE_OFFSET:
    return parse_count(value, &shape->offset, error);
  case SHAPE_EXACT:
    return parse_flag(value, &shape->exact, error);
  case SHAPE_DEMANGLE:
    shape->adds_readable = text_is(value, "both");
    return shape->adds_readable || parse_flag(value, &shape->demangle, error);
  case SHAPE_DIGITS:
    return parse_digits(value, &shape->digits, error);
  case SHAPE_NAMES:
    break;
  }
  shape->joined = text_is(value, "joined");
  return shape->joined || FAIL(error, ERROR_BAD_PARAMETER, "its only value is 'joined'");
}

static bool keep_argument(Shape *shape, Arena *arena, ShapeArgument given, Error *error) {
  ShapeArgument **end = &shape->arguments;
  while (*end)
    end = &(*end)->next;
  if (!arena_keep(arena, &given.value, error) ||
      !(*end = ARENA_NEW(arena, ShapeArgument, 1, error)))
    return false;
  **end = given;
  return true;
}

bool shape_set(Shape *shape, Arena *arena, Text name, Text value, Error *error) {
  size_t index = 0;
  if (!find_word(shape_parameter_names, name, &index))
    return FAIL(error, ERROR_INTERNAL, "'%.*s' does not shape a table", TEXT_ARGS(name));
  if (index != SHAPE_WHERE && index != SHAPE_HAVING && (shape->given & 1U << index))
    return FAIL(error, ERROR_BAD_PARAMETER, "the parameter '%.*s' is given twice", TEXT_ARGS(name));
  shape->given |= 1U << index;
  if (!set(shape, arena, (ShapeParameter)index, value, error))
    return FAIL_WITHIN(error, "%.*s=%.*s", TEXT_ARGS(name), TEXT_ARGS(value));
  return keep_argument(shape, arena, (ShapeArgument){shape_parameter_names[index], value, NULL},
                       error);
}

bool shape_reads_every_row(const Shape *shape) {
  return shape->conditions || shape->has_rollup || shape->sort.count > 0;
}

bool shape_needs_worker(const Shape *shape) {
  return shape_reads_every_row(shape) || shape->demangle || shape->adds_readable ||
         shape->offset > LARGEST_PLAIN_OFFSET;
}
