#include "daemon/derived/derived.h"

#include "analysis/base/file.h"
#include "daemon/exec/task.h"
#include "daemon/jobs/catalogue.h"
#include "daemon/jobs/result.h"
#include "daemon/store/cache.h"
#include "daemon/store/files.h"
#include "daemon/store/records.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>
#include <xxhash.h>

// A client that has gone gets no reply, so this is only ever read when the daemon stops.
static bool fail_cancelled(Error *error) {
  return FAIL(error, ERROR_UNAVAILABLE, "the daemon is stopping");
}

bool derivation_run(Derivation *derivation, json_t *task, TableSource *table, Error *error) {
  SCOPED(json_release) json_t *message = task;
  if (derivation->cancelled)
    return fail_cancelled(error);
  const char *output = message ? store_temporary_path(derivation->arena, error) : NULL;
  if (!output || !json_put(message, "output", json_bytes(text_of(output)), error))
    return false;
  SCOPED(json_release)
  json_t *reply = task_run(&(Task){.message = message, .stop = &derivation->cancelled},
                           derivation->options, error);
  if (!reply)
    return derivation->cancelled && fail_cancelled(error);
  uint64_t growth = 0;
  if (!json_read(reply, error, "{s:I}", "cache_growth", &growth))
    return false;
  cache_note_growth(growth);
  int file = open(output, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
  if (file < 0)
    return FAIL_SYSTEM(error, "cannot open a worker's table");
  table->path = output;
  return file_adopt(derivation->arena, file, error) &&
         section_of_file(file, &table->section, error);
}

bool derivation_open_cached(Derivation *derivation, const char *entry, TableSource *table) {
  Error ignored;
  int file = cache_open_entry(entry, derivation->arena);
  return file >= 0 && (table->path = store_temporary_path(derivation->arena, &ignored)) &&
         link(entry, table->path) == 0 && section_of_file(file, &table->section, &ignored);
}

static bool make_page(Derivation *derivation, json_t *task, TableSource *page, Error *error) {
  TableSummary summary;
  if (!derivation_run(derivation, task, page, error) ||
      !table_read_summary(page->section, &summary, error))
    return false;
  page->is_page = true;
  page->rows = summary.rows;
  page->total_rows = summary.total_rows;
  return true;
}

bool derive_page(Derivation *derivation, const Shape *shape, TableSource *table, Error *error) {
  return table->is_page || !shape_needs_worker(shape) ||
         make_page(derivation, query_request_write(&(QueryRequest){*table, *shape}, error), table,
                   error);
}

// Results never change, so the jobs' ids stand for them.
static const char *comparison_entry(const CompareRequest *request, Arena *arena, Error *error) {
  const char *key = arena_printf(arena, error, "%s %s %d %d", catalogue_maker(), request->type,
                                 request->with_unchanged, request->as_size_diff);
  return key ? arena_printf(arena, error, "%s/comparison-%s-%s-%016" PRIx64,
                            store_cache_directory(), request->job_ids[0], request->job_ids[1],
                            XXH3_64bits(key, strlen(key)))
             : NULL;
}

static bool open_cached_comparison(Derivation *derivation, const char *entry, TableSource *table,
                                   TableSummary *summary) {
  Error damage;
  if (!derivation_open_cached(derivation, entry, table))
    return false;
  if (row_file_verify(table->section, &damage) &&
      table_read_summary(table->section, summary, &damage))
    return true;
  (void)unlink(entry);
  return false;
}

bool derive_comparison(Derivation *derivation, const ComparedJobs *jobs, TableSource *table,
                       bool *has_hashes, Error *error) {
  const JobRecord *base = &jobs->base.job;
  const JobRecord *head = &jobs->head.job;
  CompareRequest request = {.type = jobs->type,
                            .job_ids = {base->id.text, head->id.text},
                            .with_unchanged = jobs->with_unchanged,
                            .as_size_diff = jobs->as_size_diff};
  const char *entry = comparison_entry(&request, derivation->arena, error);
  if (!entry ||
      !result_open(base, jobs->base.result, derivation->arena, &request.tables[0], error) ||
      !result_open(head, jobs->head.result, derivation->arena, &request.tables[1], error))
    return false;
  *table = request.tables[1]; // Joined names are the head's.
  bool caches = cache_serves(base, derivation->options) && cache_serves(head, derivation->options);
  TableSummary summary;
  if (!caches || !open_cached_comparison(derivation, entry, table, &summary)) {
    if (!derivation_run(derivation, compare_request_write(&request, error), table, error) ||
        !table_read_summary(table->section, &summary, error))
      return records_fail_if_deleted(base->id, error) || records_fail_if_deleted(head->id, error);
    if (caches)
      cache_add_entry(entry, table->section.file);
  }
  table->rows = summary.rows;
  *has_hashes = summary.has_hashes;
  return true;
}

typedef struct {
  const Options *options;
  TrendRequest request;
  bool has_labels;
  // The origin of the last point. A job and its copies come together, and make one point.
  char origin[JOB_ID_LENGTH + 1];
  bool is_gap;
} Trending;

// Why the job has no totals, or NULL if it has them. A job is partial if any of its results is.
static const char *gap_of(const JobRecord *job, const JobRecord *holder, const char *type) {
  const JobResult *result = job_outcome_result(holder->outcome, text_of(type));
  if (job->state != JOB_SUCCEEDED)
    return job_state_name(job->state);
  if (!request_analysis(holder->request, type))
    return "not run";
  if (!result)
    return job_state_name(holder->state);
  return result->state == RESULT_SUCCEEDED ? NULL : result_state_name(result->state);
}

static bool add_point(Trending *trending, const JobRecord *job, const TrendJob *point,
                      Error *error) {
  json_t *points = trending->request.jobs;
  if (strcmp(trending->origin, record_origin(job)) == 0) {
    if (!trending->is_gap || point->gap)
      return true;
    (void)json_array_remove(points, json_array_size(points) - 1);
  }
  (void)snprintf(trending->origin, sizeof trending->origin, "%s", record_origin(job));
  trending->is_gap = point->gap != NULL;
  json_t *item = trend_job_write(point, error);
  return item && json_push(points, item, error);
}

static bool add_trend_job(Trending *trending, JobId id, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  SCOPED(record_free) JobRecord job = {0};
  Text type = text_of(trending->request.type);
  // A job that is not found has just been deleted.
  if (!records_get(id, &job, error))
    return error->code == ERROR_NOT_FOUND;
  SCOPED(record_free) JobRecord holder = record_copy(&job);
  if (!result_follow_join(&holder, type, error))
    return false;
  SCOPED(json_release) json_t *time = record_timestamp(record_input_time(&job));
  TrendJob point = {
      id.text,          json_string_value(time),  job.request->labels,
      .table.path = "", .holder = holder.id.text, .gap = gap_of(&job, &holder, type.data)};
  // Without labels, a job that lacks the type is no part of the same history.
  bool belongs = trending->has_labels || request_analysis(holder.request, type.data);
  if (point.gap)
    return !trending->request.with_gaps || !belongs || add_point(trending, &job, &point, error);
  if (!result_open(&holder, job_outcome_result(holder.outcome, type), &arena, &point.table, error))
    return error->code == ERROR_NOT_FOUND || FAIL_WITHIN(error, "job %s", id.text);
  point.cache = cache_serves(&holder, trending->options) ? store_cache_directory() : NULL;
  return add_point(trending, &job, &point, error);
}

bool derive_trend(Derivation *derivation, TrendRequest request, const json_t *labels,
                  TableSource *page, Error *error) {
  SCOPED(array_free) JobIds ids = {0};
  SCOPED(json_release) json_t *jobs = json_build(error, "[]");
  uint32_t gaps = request.with_gaps ? STATE_BIT(JOB_PARTIAL) | STATE_BIT(JOB_FAILED) : 0;
  JobFilter filter = {.states = STATE_BIT(JOB_SUCCEEDED) | gaps, .labels = labels};
  if (!jobs || !records_list_ids(&filter, &ids, error))
    return false;
  request.jobs = jobs;
  Trending trending = {derivation->options, request, .has_labels = json_object_size(labels) > 0};
  // A list that is cut short is never used, as a cancelled task does not start.
  for (size_t i = 0; i < ids.count && !derivation->cancelled; i++)
    if (!add_trend_job(&trending, ids.items[i], error))
      return false;
  *page = (TableSource){0};
  return make_page(derivation, trend_request_write(&request, error), page, error);
}
