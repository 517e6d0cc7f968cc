#include "analysis/query/user_functions.h"

#include "analysis/base/array.h"

#include <math.h>
#include <stdlib.h>

static Error *failure_of(sqlite3_context *context) {
  return &((QueryEngine *)sqlite3_user_data(context))->failure;
}

static void fail_unless(sqlite3_context *context, bool succeeded) {
  if (!succeeded)
    sqlite3_result_error_code(context, SQLITE_ERROR);
}

// False for a null, and for text, which is also an error: SQLite would take it for 0.
static bool take_number(sqlite3_context *context, sqlite3_value *value, double *number) {
  int type = sqlite3_value_numeric_type(value);
  if (type == SQLITE_TEXT || type == SQLITE_BLOB)
    sqlite3_result_error(context, "median, quantile and stddev take numbers, and got text", -1);
  *number = sqlite3_value_double(value);
  return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

typedef struct {
  ARRAY(double) numbers;
  double fraction;
} Sample;

static void add_to_sample(sqlite3_context *context, int count, sqlite3_value **arguments) {
  double number = 0;
  double fraction = 0.5;
  if (count == 2 &&
      !(take_number(context, arguments[1], &fraction) && fraction >= 0 && fraction <= 1)) {
    sqlite3_result_error(context, "quantile's second argument is a fraction from 0 to 1", -1);
    return;
  }
  if (!take_number(context, arguments[0], &number))
    return;
  Error *error = failure_of(context);
  Sample *sample = sqlite3_aggregate_context(context, sizeof *sample);
  if (sample && sample->numbers.count == 0)
    sample->fraction = fraction;
  if (sample && sample->fraction != fraction)
    sqlite3_result_error(context, "quantile's second argument must be the same in a group", -1);
  else
    fail_unless(context, sample ? ARRAY_PUSH(&sample->numbers, number, error) : FAIL_MEMORY(error));
}

static int compare_numbers(const void *left, const void *right) {
  double a = *(const double *)left;
  double b = *(const double *)right;
  return (a > b) - (a < b);
}

// Between two values it interpolates, as NumPy and DuckDB's quantile_cont do.
static void finish_quantile(sqlite3_context *context) {
  Sample *sample = sqlite3_aggregate_context(context, 0);
  if (!sample || sample->numbers.count == 0)
    return;
  ARRAY_SORT(&sample->numbers, compare_numbers);
  double place = sample->fraction * (double)(sample->numbers.count - 1);
  double below = sample->numbers.items[(size_t)floor(place)];
  double above = sample->numbers.items[(size_t)ceil(place)];
  sqlite3_result_double(context, below + (above - below) * (place - floor(place)));
  array_free(&sample->numbers);
}

// Welford's method, which loses no digits where the mean is large.
typedef struct {
  double count;
  double mean;
  double squares;
} Spread;

static void add_to_spread(sqlite3_context *context, UNUSED int count, sqlite3_value **arguments) {
  double number = 0;
  if (!take_number(context, arguments[0], &number))
    return;
  Spread *spread = sqlite3_aggregate_context(context, sizeof *spread);
  if (!spread) {
    sqlite3_result_error_nomem(context);
    return;
  }
  double distance = number - spread->mean;
  spread->mean += distance / ++spread->count;
  spread->squares += distance * (number - spread->mean);
}

static void finish_stddev(sqlite3_context *context) {
  const Spread *spread = sqlite3_aggregate_context(context, 0);
  if (spread && spread->count > 1)
    sqlite3_result_double(context, sqrt(spread->squares / (spread->count - 1)));
}

// False for a null.
static bool take_text(sqlite3_value *value, Text *text) {
  text->data = (const char *)sqlite3_value_text(value);
  text->size = (size_t)sqlite3_value_bytes(value);
  return text->data != NULL;
}

typedef struct {
  Arena arena;
  const Pattern *pattern;
} Compiled;

static void compiled_free(void *compiled) {
  arena_free(&((Compiled *)compiled)->arena);
  free(compiled);
}

static void call_regexp(sqlite3_context *context, UNUSED int count, sqlite3_value **arguments) {
  Text source;
  Text subject;
  if (!take_text(arguments[0], &source) || !take_text(arguments[1], &subject))
    return;
  Error *error = failure_of(context);
  Compiled *kept = sqlite3_get_auxdata(context, 0);
  Compiled *compiled = kept ? kept : calloc(1, sizeof *compiled);
  if (!compiled) {
    sqlite3_result_error_nomem(context);
    return;
  }
  if (!kept)
    compiled->pattern = pattern_compile(&compiled->arena, source, error);
  bool matched = false;
  bool tested = compiled->pattern && pattern_match(compiled->pattern, subject, &matched, error);
  sqlite3_result_int(context, matched);
  fail_unless(context, tested);
  if (!kept)
    sqlite3_set_auxdata(context, 0, compiled, compiled_free);
}

static void call_demangle(sqlite3_context *context, UNUSED int count, sqlite3_value **arguments) {
  SCOPED(buffer_free) Buffer readable = {0};
  Text symbol;
  if (!take_text(arguments[0], &symbol))
    return;
  demangle_append(&readable, symbol);
  Text name = buffer_text(&readable);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): SQLITE_TRANSIENT is such a cast.
  sqlite3_result_text64(context, name.data, name.size, SQLITE_TRANSIENT, SQLITE_UTF8);
  fail_unless(context, buffer_check(&readable, failure_of(context)));
}

bool user_functions_add(QueryEngine *engine, Error *error) {
  static const QueryFunction functions[] = {
      {"median", 1, .step = add_to_sample, .finish = finish_quantile},
      {"quantile", 2, .step = add_to_sample, .finish = finish_quantile},
      {"stddev", 1, .step = add_to_spread, .finish = finish_stddev},
      {"regexp", 2, .call = call_regexp},
      {"demangle", 1, .call = call_demangle}};
  return query_functions_add(engine, functions, COUNT_OF(functions), error);
}
