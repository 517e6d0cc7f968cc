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

static bool add_trend_job(const Options *options, JobId id, TrendRequest *request, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  SCOPED(record_free) JobRecord record = {0};
  TrendJob job = {.id = id.text};
  const JobResult *result = NULL;
  // A job that is not found has no such result, or has just been deleted.
  if (!records_get(id, &record, error) ||
      !(result = result_find(&record, text_of(request->type), false, error)) ||
      !result_open(&record, result, &arena, &job.table, error))
    return error->code == ERROR_NOT_FOUND || FAIL_WITHIN(error, "job %s", id.text);
  SCOPED(json_release) json_t *time = record_timestamp(record.created_at);
  job.time = json_string_value(time);
  job.labels = record.request->labels;
  job.cache = cache_serves(&record, options) ? store_cache_directory() : NULL;
  json_t *item = trend_job_write(&job, error);
  return item && json_push(request->jobs, item, error);
}

bool derive_trend(Derivation *derivation, const char *type, const json_t *labels,
                  const Shape *shape, TableSource *page, Error *error) {
  SCOPED(array_free) JobIds ids = {0};
  SCOPED(json_release) json_t *jobs = json_build(error, "[]");
  JobFilter filter = {.states = STATE_BIT(JOB_SUCCEEDED), .labels = labels};
  if (!jobs || !records_list_ids(&filter, &ids, error))
    return false;
  TrendRequest request = {type, jobs, *shape};
  // A list that is cut short is never used, as a cancelled task does not start.
  for (size_t i = 0; i < ids.count && !derivation->cancelled; i++)
    if (!add_trend_job(derivation->options, ids.items[i], &request, error))
      return false;
  *page = (TableSource){0};
  return make_page(derivation, trend_request_write(&request, error), page, error);
}
