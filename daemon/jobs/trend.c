// The jobs are read twice, one at a time: for the columns, and then for the totals.
#include "daemon/jobs/trend.h"

#include "analysis/base/file.h"
#include "daemon/jobs/demangling.h"
#include "daemon/jobs/trend_cache.h"
#include "daemon/jobs/trend_columns.h"
#include "daemon/store/files.h"
#include "daemon/store/records.h"
#include "daemon/store/shape_query.h"

typedef struct {
  const Trend *trend;
  const Options *options;
  Shape totalling; // `rollup=`, with the conditions on the result's columns.
  JobIds jobs;
  TrendColumns columns;
  Schema schema;
  RowWriter writer;
  uint64_t rows;
} Tabulation;

static void tabulation_free(Tabulation *work) {
  array_free(&work->jobs);
  trend_columns_free(&work->columns);
  row_writer_free(&work->writer);
}

// One job's result, while it is open.
typedef struct {
  Arena arena;
  JobRecord job;
  TableSource source;
  Rollup rollup;
  RowReader reader;
} Point;

static void point_free(Point *point) {
  row_reader_free(&point->reader);
  record_free(&point->job);
  arena_free(&point->arena);
}

static bool point_open(Point *point, const Tabulation *work, JobId id, Error *error) {
  if (!records_get(id, &point->job, error))
    return false;
  const JobResult *result = result_find(&point->job, work->trend->type, false, error);
  if (!result || !result_open(&point->job, result, &point->arena, &point->source, error))
    return false;
  Schema stored;
  row_reader_start(&point->reader, point->source.section);
  return row_reader_schema(&point->reader, &point->arena, &stored, error) &&
         rollup_plan(stored, &work->totalling, &point->arena, &point->rollup, error);
}

typedef bool Visit(Tabulation *work, Point *point, Error *error);

// A job that is not found has no such result, or has just been deleted.
static bool visit_jobs(Tabulation *work, Visit *visit, Error *error) {
  for (size_t i = 0; i < work->jobs.count; i++) {
    SCOPED(point_free) Point point = {0};
    if (!(point_open(&point, work, work->jobs.items[i], error) && visit(work, &point, error)) &&
        error->code != ERROR_NOT_FOUND)
      return FAIL_WITHIN(error, "job %s", work->jobs.items[i].text);
  }
  return true;
}

static bool add_columns(Tabulation *work, Point *point, Error *error) {
  return trend_columns_add(&work->columns, point->job.request->labels, point->rollup.schema, error);
}

static bool add_up(const Tabulation *work, Point *point, Section *totals, Error *error) {
  Arena *arena = &point->arena;
  size_t count = point->rollup.schema.count;
  size_t *all = ARENA_NEW(arena, size_t, count, error);
  bool reads_names = false;
  if (!all ||
      (work->totalling.demangle &&
       !table_query_reads_names(&point->source, &work->totalling, &reads_names, error)) ||
      (reads_names && !result_demangle(&point->job, work->options, arena, &point->source, error)))
    return false;
  for (size_t i = 0; i < count; i++)
    all[i] = i;
  QueryPage page;
  if (!shape_query(&point->source, (Selection){&work->totalling, &point->rollup, all, count}, arena,
                   &page, error))
    return false;
  *totals = page.section;
  return true;
}

static const Value *total(const Tabulation *work, Point *point, Error *error) {
  Arena *arena = &point->arena;
  const char *entry =
      trend_cache_path(&point->job, work->trend->type, &work->totalling, work->options, arena);
  Section section;
  if (!trend_cache_open(entry, arena, &section)) {
    if (!add_up(work, point, &section, error))
      return NULL;
    trend_cache_keep(entry, section);
  }
  Value *totals = ARENA_NEW(arena, Value, point->rollup.schema.count, error);
  if (!totals)
    return NULL;
  row_reader_start(&point->reader, section);
  if (row_reader_row(&point->reader, CHANNEL_ROWS, point->rollup.schema, totals))
    return totals;
  if (row_reader_check(&point->reader, error))
    error_set(error, ERROR_INTERNAL, "a total has no row");
  return NULL;
}

static bool add_row(Tabulation *work, Point *point, Error *error) {
  const Value *totals = total(work, point, error);
  Value *row = totals ? ARENA_NEW(&point->arena, Value, work->schema.count, error) : NULL;
  if (!row)
    return false;
  SCOPED(json_release) json_t *time = record_timestamp(point->job.created_at);
  if (!json_is_string(time))
    return FAIL_MEMORY(error);
  row[TREND_JOB] = value_string(point->job.id.text);
  row[TREND_TIME] = value_string(json_string_value(time));
  trend_columns_fill(&work->columns, point->job.request->labels, point->rollup.schema, totals, row);
  row_writer_row(&work->writer, CHANNEL_ROWS, work->schema, row);
  work->rows++;
  return error_check(&work->writer.failure, error);
}

static void move_result_conditions(Shape *from, Shape *to) {
  Condition **end = &to->conditions;
  for (Condition **link = &from->conditions; *link;) {
    Condition *condition = *link;
    if (trend_owns_column(condition->column)) {
      link = &condition->next;
      continue;
    }
    *link = condition->next;
    condition->next = NULL;
    *end = condition;
    end = &condition->next;
  }
}

bool trend_tabulate(Trend *trend, const Options *options, Arena *arena, TableSource *table,
                    Error *error) {
  SCOPED(tabulation_free)
  Tabulation work = {.trend = trend,
                     .options = options,
                     .totalling = {.has_rollup = true, .demangle = trend->shape.demangle}};
  move_result_conditions(&trend->shape, &work.totalling);
  JobFilter filter = {.states = STATE_BIT(JOB_SUCCEEDED), .labels = trend->labels};
  int file = file_scratch(store_scratch_directory(), error);
  if (!file_adopt(arena, file, error) || !records_list_ids(&filter, &work.jobs, error) ||
      !visit_jobs(&work, add_columns, error) ||
      !trend_columns_schema(&work.columns, arena, &work.schema, error))
    return false;
  row_writer_start(&work.writer, file, 0);
  row_writer_schema(&work.writer, work.schema);
  if (!visit_jobs(&work, add_row, error) || !row_writer_end(&work.writer, error))
    return false;
  // With no job there are no totals for the shape to name, and that is not the client's mistake.
  if (work.rows == 0)
    trend->shape = (Shape){0};
  *table = (TableSource){.section = {file, 0, work.writer.flushed},
                         .rows = work.rows,
                         .scratch_directory = store_scratch_directory()};
  return true;
}
