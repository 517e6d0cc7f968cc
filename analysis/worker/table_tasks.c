// The query, statement, trend and compare tasks. Each is one step, so the time limit covers all of
// it.
#include "analysis/base/file.h"
#include "analysis/compare/comparison.h"
#include "analysis/query/query.h"
#include "analysis/query/statement.h"
#include "analysis/query/trend.h"
#include "analysis/stats/registry.h"
#include "analysis/worker/fields.h"
#include "analysis/worker/step.h"
#include "analysis/worker/tasks.h"

#include <fcntl.h>

typedef struct {
  const json_t *task;
  Arena *arena;
  int output;
  const char *scratch_directory; // The folder of the output.
  uint64_t cache_growth;
} TableTask;

static json_t *run(const json_t *task, const char *activity, StepWork *work, Arena *arena,
                   Error *error) {
  const char *path = NULL;
  if (!field_string(task, "output", arena, &path, error))
    return NULL;
  SCOPED(file_close) int output = field_open_output(task, O_TRUNC, arena, error);
  TableTask context = {task, arena, output, arena_string(arena, text_dirname(text_of(path)), error),
                       0};
  return output >= 0 && context.scratch_directory &&
                 step_run(step_id(0, text_of(activity)), activity, work, &context, error)
             ? json_build(error, "{s:I}", "cache_growth", (json_int_t)context.cache_growth)
             : NULL;
}

static bool query(void *context, Error *error) {
  const TableTask *work = context;
  QueryRequest request;
  return query_request_read(work->task, work->arena, &request, error) &&
         table_open(&request.table, work->arena, error) &&
         query_run(&request.table, &request.shape, work->scratch_directory, work->output, error);
}

json_t *query_task(const json_t *task, Arena *arena, Error *error) {
  return run(task, "querying a table", query, arena, error);
}

static bool statement(void *context, Error *error) {
  const TableTask *work = context;
  StatementRequest request;
  if (!statement_request_read(work->task, work->arena, &request, error))
    return false;
  for (size_t i = 0; i < request.count; i++)
    if (!table_open(&request.tables[i].source, work->arena, error))
      return false;
  return statement_run(&request, work->scratch_directory, step_restart_clock, work->output, error);
}

json_t *statement_task(const json_t *task, Arena *arena, Error *error) {
  return run(task, "running the SQL", statement, arena, error);
}

static bool trend(void *context, Error *error) {
  TableTask *work = context;
  TrendRequest request;
  return trend_request_read(work->task, work->arena, &request, error) &&
         trend_run(&request, work->scratch_directory, work->output, &work->cache_growth, error);
}

json_t *trend_task(const json_t *task, Arena *arena, Error *error) {
  return run(task, "totalling a trend", trend, arena, error);
}

static bool write_comparison(const CompareRequest *request, int output, Error *error) {
  const Section tables[SIDE_COUNT] = {request->tables[SIDE_BASE].section,
                                      request->tables[SIDE_HEAD].section};
  SCOPED(comparison_free) Comparison comparison = {0};
  const Analysis *analysis = analysis_named(request->type, error);
  if (!analysis || !comparison_read(&comparison, tables, analysis->columns, error) ||
      !comparison_pair(&comparison, error))
    return false;
  TableSummary summary = {.has_hashes = comparison.columns.has_hashes};
  SCOPED(row_writer_free) RowWriter writer = {0};
  row_writer_start(&writer, output, 0);
  bool written =
      request->as_size_diff
          ? size_diff_write(&comparison, request->job_ids, &writer, &summary.rows, error)
          : difference_write(&comparison, request->with_unchanged, &writer, &summary.rows, error);
  return written && table_end(&writer, summary, error);
}

static bool compare(void *context, Error *error) {
  const TableTask *work = context;
  CompareRequest request;
  return compare_request_read(work->task, work->arena, &request, error) &&
         table_open(&request.tables[SIDE_BASE], work->arena, error) &&
         table_open(&request.tables[SIDE_HEAD], work->arena, error) &&
         write_comparison(&request, work->output, error);
}

json_t *compare_task(const json_t *task, Arena *arena, Error *error) {
  json_t *reply = run(task, "comparing results", compare, arena, error);
  if (!reply && error->code == ERROR_MEMORY_LIMIT)
    error_add_context(error, "a comparison holds both results in memory");
  return reply;
}
