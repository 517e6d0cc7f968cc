#include "analysis/query/trend.h"

#include "analysis/base/file.h"
#include "analysis/base/interner.h"
#include "analysis/query/query.h"
#include "config.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>
#include <xxhash.h>

enum { CACHE_ENTRY_VERSION = 2 };
enum { TREND_JOB, TREND_TIME, TREND_FIRST_LABEL };

#define LABEL_PREFIX "label."

static const Column own_columns[] = {[TREND_JOB] = COLUMN("job", TEXT, KEY, "The job's id"),
                                     [TREND_TIME] =
                                         COLUMN("time", TEXT, KEY, "When its inputs came in")};
static const Column rows_column = COLUMN("rows", INTEGER, SUM, "The rows that were totalled");

static const Column gap_column = COLUMN("job.gap", TEXT, KEY, "Why the job has no totals");

// One job's totals, under the numbers of the trend's. Later jobs may add columns after `count`.
typedef struct {
  TrendJob job;
  Value *totals;
  size_t count;
} Point;

typedef struct {
  const TrendRequest *request;
  const char *scratch_directory;
  Shape totalling; // `rollup=`, with the conditions on the result's columns.
  XXH128_hash_t totalling_hash;
  Interner labels;
  Interner total_names;
  ARRAY(Column) totals; // Under the numbers of their names.
  ARRAY(Point) points;
  uint64_t cache_growth;
  Arena arena;
} Trend;

static void trend_free(Trend *trend) {
  interner_free(&trend->labels);
  interner_free(&trend->total_names);
  array_free(&trend->totals);
  array_free(&trend->points);
  arena_free(&trend->arena);
}

static bool names_the_job(Text name) {
  return text_is(name, own_columns[TREND_JOB].name) || text_is(name, gap_column.name) ||
         text_is(name, own_columns[TREND_TIME].name) || text_starts_with(name, TEXT(LABEL_PREFIX));
}

// A condition on one of the result's columns chooses the rows to total, and not the jobs to show.
static void move_result_conditions(Shape *from, Shape *to) {
  Condition **end = &to->conditions;
  for (Condition **link = &from->conditions; *link;) {
    Condition *condition = *link;
    if (condition->is_having || names_the_job(condition->column) ||
        text_is(condition->column, rows_column.name)) {
      link = &condition->next;
      continue;
    }
    *link = condition->next;
    condition->next = NULL;
    *end = condition;
    end = &condition->next;
  }
}

// Hashes all that a job's totals depend on besides the job, whose results never change.
static bool hash_totalling(Trend *trend, Error *error) {
  SCOPED(buffer_free) Buffer key = {0};
  buffer_printf(&key, "%d %s %d %s", CACHE_ENTRY_VERSION, PACKAGE_VERSION,
                trend->totalling.demangle, trend->request->type);
  for (const Condition *each = trend->totalling.conditions; each; each = each->next) {
    buffer_printf(&key, " %d %zu %zu ", (int)each->test, each->column.size, each->spelling.size);
    buffer_append(&key, each->column);
    buffer_append(&key, each->spelling);
  }
  trend->totalling_hash = XXH3_128bits(key.data, key.size);
  return buffer_check(&key, error);
}

// As everywhere in the cache, a fault is only a miss.
static bool open_cached(const char *entry, Arena *arena, Section *totals) {
  Error ignored;
  int file = file_open_to_read(arena, entry, &ignored);
  if (file < 0)
    return false;
  (void)futimens(file, NULL); // Eviction goes by this time.
  if (section_of_file(file, totals, &ignored) && row_file_verify(*totals, &ignored))
    return true;
  (void)unlink(entry);
  return false;
}

// Gives a table of one row, from the cache or by reading the job's result.
static bool find_totals(Trend *trend, TrendJob *job, Arena *arena, Section *totals, Error *error) {
  Error ignored;
  const char *entry =
      job->cache
          ? arena_printf(arena, &ignored, "%s/totals-%s-%016" PRIx64 "%016" PRIx64, job->cache,
                         job->holder, trend->totalling_hash.high64, trend->totalling_hash.low64)
          : NULL;
  if (entry && open_cached(entry, arena, totals))
    return true;
  // The sandbox allows no link from one folder to another.
  int file = entry ? file_scratch(job->cache, &ignored) : -1;
  if (file < 0)
    file = file_scratch(trend->scratch_directory, error);
  if (!file_adopt(arena, file, error) || !table_open(&job->table, arena, error) ||
      !query_run(&job->table, &trend->totalling, trend->scratch_directory, file, error))
    return false;
  struct stat status;
  if (entry && file_link(file, entry, &ignored) && fstat(file, &status) == 0)
    trend->cache_growth += file_disk_usage(&status);
  return section_of_file(file, totals, error);
}

static bool add_total(Trend *trend, Column column, Error *error) {
  size_t number = 0;
  if (!interner_add(&trend->total_names, text_of(column.name), &number, error))
    return false;
  Column kept = {.name = trend->total_names.keys.items[number].data,
                 .type = column.type,
                 .merge = column.merge};
  return number < trend->totals.count || ARRAY_PUSH(&trend->totals, kept, error);
}

static size_t first_total(const Trend *trend) {
  return TREND_FIRST_LABEL + trend->labels.keys.count + trend->request->with_gaps;
}

static bool add_columns(Trend *trend, json_t *labels, Schema totals, Error *error) {
  const char *key = NULL;
  const json_t *value = NULL;
  size_t number = 0;
  json_object_foreach(labels, key, value) {
    if (!interner_add(&trend->labels, text_of(key), &number, error))
      return false;
  }
  if (!add_total(trend, rows_column, error))
    return false;
  for (size_t i = 0; i < totals.count; i++)
    if (!add_total(trend, totals.columns[i], error))
      return false;
  return first_total(trend) + trend->totals.count <= SCHEMA_MAX_COLUMNS ||
         FAIL(error, ERROR_BAD_PARAMETER,
              "these jobs have more than %d columns and label keys between them; choose fewer with "
              "label.KEY",
              SCHEMA_MAX_COLUMNS);
}

// The total of a column that a job's result lacks.
static Value absent_total(const Column *column) {
  return type_is_text(column->type) ? value_null() : value_integer(0);
}

static bool keep_totals(Trend *trend, Schema schema, const Value *row, Point *point, Error *error) {
  point->count = trend->totals.count;
  if (!(point->totals = ARENA_NEW(&trend->arena, Value, point->count, error)))
    return false;
  for (size_t i = 0; i < point->count; i++)
    point->totals[i] = absent_total(&trend->totals.items[i]);
  for (size_t i = 0, number = 0; i < schema.count; i++) {
    const Column *column = &schema.columns[i];
    if (!interner_find(&trend->total_names, text_of(column->name), &number))
      continue;
    // Another release may have given the column another type.
    Value *cell = &point->totals[number];
    *cell = trend->totals.items[number].type == column->type ? row[i] : value_null();
    if (!cell->is_null && type_is_text(column->type) &&
        !arena_keep(&trend->arena, &cell->text, error))
      return false;
  }
  return true;
}

static bool add_point(Trend *trend, Point point, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  SCOPED(row_reader_free) RowReader reader = {0};
  Section totals;
  if (point.job.gap)
    return add_columns(trend, point.job.labels, (Schema){0}, error) &&
           ARRAY_PUSH(&trend->points, point, error);
  // The daemon has just seen the results, so if they are gone, the job has since been deleted.
  if (!find_totals(trend, &point.job, &arena, &totals, error))
    return access(point.job.table.path, F_OK) != 0 && errno == ENOENT;
  row_reader_start(&reader, totals);
  Schema schema;
  Value *row = NULL;
  if (!row_reader_schema(&reader, &arena, &schema, error) ||
      !(row = ARENA_NEW(&arena, Value, schema.count, error)))
    return false;
  if (!row_reader_row(&reader, CHANNEL_ROWS, schema, row))
    return row_reader_check(&reader, error) && FAIL(error, ERROR_INTERNAL, "a total has no row");
  return add_columns(trend, point.job.labels, schema, error) &&
         keep_totals(trend, schema, row, &point, error) && ARRAY_PUSH(&trend->points, point, error);
}

static bool make_schema(const Trend *trend, Arena *arena, Schema *schema, Error *error) {
  size_t count = first_total(trend) + trend->totals.count;
  Column *next = ARENA_NEW(arena, Column, count, error);
  if (!next)
    return false;
  *schema = (Schema){next, count};
  *next++ = own_columns[TREND_JOB];
  *next++ = own_columns[TREND_TIME];
  for (size_t i = 0; i < trend->labels.keys.count; i++, next++) {
    *next = (Column){
        .name = arena_printf(arena, error, LABEL_PREFIX "%s", trend->labels.keys.items[i].data)};
    if (!next->name)
      return false;
  }
  if (trend->request->with_gaps)
    *next++ = gap_column;
  for (size_t i = 0; i < trend->totals.count; i++, next++) {
    *next = trend->totals.items[i];
    // A column that is named by the data may be called anything.
    if (names_the_job(text_of(next->name)) &&
        !(next->name = arena_printf(arena, error, "result.%s", next->name)))
      return false;
  }
  return true;
}

static void fill_row(const Trend *trend, const Point *point, Value *row) {
  row[TREND_JOB] = value_string(point->job.id);
  row[TREND_TIME] = value_string(point->job.time);
  for (size_t i = 0; i < trend->labels.keys.count; i++) {
    const char *label =
        json_string_value(json_object_get(point->job.labels, trend->labels.keys.items[i].data));
    row[TREND_FIRST_LABEL + i] = label ? value_string(label) : value_null();
  }
  if (trend->request->with_gaps)
    row[first_total(trend) - 1] = point->job.gap ? value_string(point->job.gap) : value_null();
  for (size_t i = 0; i < trend->totals.count; i++) {
    Value absent = point->job.gap ? value_null() : absent_total(&trend->totals.items[i]);
    row[first_total(trend) + i] = i < point->count ? point->totals[i] : absent;
  }
}

static bool write_table(Trend *trend, TableSource *table, Error *error) {
  Schema schema;
  Value *row = NULL;
  int file = file_scratch(trend->scratch_directory, error);
  if (!file_adopt(&trend->arena, file, error) ||
      !make_schema(trend, &trend->arena, &schema, error) ||
      !(row = ARENA_NEW(&trend->arena, Value, schema.count, error)))
    return false;
  SCOPED(row_writer_free) RowWriter writer = {0};
  row_writer_start(&writer, file, 0);
  row_writer_schema(&writer, schema);
  for (size_t i = 0; i < trend->points.count; i++) {
    fill_row(trend, &trend->points.items[i], row);
    row_writer_row(&writer, CHANNEL_ROWS, schema, row);
  }
  table->rows = trend->points.count;
  return row_writer_end(&writer, error) && section_of_file(file, &table->section, error);
}

bool trend_run(const TrendRequest *request, const char *scratch_directory, int output,
               uint64_t *cache_growth, Error *error) {
  Shape shape = request->shape;
  SCOPED(trend_free)
  Trend trend = {.request = request,
                 .scratch_directory = scratch_directory,
                 .totalling = {.has_rollup = true, .demangle = shape.demangle}};
  shape.demangle = false;
  move_result_conditions(&shape, &trend.totalling);
  if (!hash_totalling(&trend, error))
    return false;
  JSON_EACH(job, request->jobs) {
    Point point = {0};
    if (!trend_job_read(job, &trend.arena, &point.job, error))
      return false;
    if (!add_point(&trend, point, error))
      return FAIL_WITHIN(error, "job %s", point.job.id);
  }
  *cache_growth = trend.cache_growth;
  // With no job there are no totals for the shape to name, and that is not the client's mistake.
  if (trend.points.count == 0)
    shape = (Shape){0};
  TableSource table = {0};
  return write_table(&trend, &table, error) &&
         query_run(&table, &shape, scratch_directory, output, error);
}
