#include "daemon/jobs/sources.h"

#include "analysis/base/file.h"
#include "analysis/table/source_bundle.h"
#include "daemon/exec/task.h"
#include "daemon/jobs/catalogue.h"
#include "daemon/jobs/messages.h"
#include "daemon/jobs/result.h"
#include "daemon/store/cache.h"
#include "daemon/store/files.h"
#include "daemon/store/records.h"

// Adds the job's results that mark sources to `tables`, and returns one of them. If there is none,
// the error is that of one that the job asked for.
static const json_t *find_results(json_t *tables, const JobRecord *job, Error *error) {
  const json_t *found = NULL;
  Error failure = {0};
  bool failed_as_asked = false;
  JSON_EACH(analysis, catalogue_analyses()) {
    if (!json_is_true(json_object_get(analysis, "marks_sources")))
      continue;
    const char *type = json_string_at(analysis, "name");
    Error cause;
    const json_t *result = result_find(job, text_of(type), true, &cause);
    bool asked = request_analysis(job->request, type);
    if (result) {
      found = result;
      if (!json_put(tables, type, json_deep_copy(result), error))
        return NULL;
    } else if (asked || !failed_as_asked) {
      failure = cause;
      failed_as_asked = asked;
    }
  }
  if (!found)
    *error = failure;
  return found;
}

// Returns a descriptor, or -1. Failing to keep the bundle only makes the next request slower.
static int make_bundle(const JobRecord *job, json_t *tables, const Options *options,
                       const char *cached, Arena *arena, Error *error) {
  SCOPED(store_temporary_free) JobId spool = {0};
  SCOPED(store_temporary_free) JobId output = {0};
  if (!store_temporary_name(&spool, error) || !store_temporary_name(&output, error))
    return -1;
  SCOPED(json_release)
  json_t *reply =
      task_ask(message_sources(job, tables, options, spool, output, error), options, error);
  int file = reply ? store_read(output, FOLDER_WORK, error) : -1;
  if (file < 0 || !file_adopt(arena, file, error)) {
    (void)records_fail_if_deleted(job->id, error);
    return -1;
  }
  if (cache_serves(job, options))
    cache_add_entry(cached, file);
  Error ignored;
  SCOPED(record_free) JobRecord still_there = {0};
  if (!records_get(job->id, &still_there, &ignored))
    store_remove_sources(job->id);
  return file;
}

bool sources_open(const JobRecord *job, const Options *options, Arena *arena, TableSource *table,
                  Error *error) {
  SCOPED(json_release) json_t *tables = json_build(error, "{}");
  const char *cached = tables ? store_sources_path(job->id, arena, error) : NULL;
  const json_t *result = cached ? find_results(tables, job, error) : NULL;
  if (!result || !result_open(job, result, arena, table, error))
    return false;
  int file = cache_open_entry(cached, arena);
  if (file >= 0) {
    Error damage;
    if (source_bundle_open(file, &table->section, &table->rows, &damage))
      return true;
    store_remove_sources(job->id);
  }
  file = make_bundle(job, tables, options, cached, arena, error);
  return file >= 0 && source_bundle_open(file, &table->section, &table->rows, error);
}

bool sources_read(const JobRecord *job, const Options *options, Text path, Arena *arena, Text *text,
                  Error *error) {
  TableSource table;
  if (!sources_open(job, options, arena, &table, error))
    return false;
  if (source_bundle_read(table.section, path, arena, text, error))
    return true;
  if (error->code != ERROR_STORE_DAMAGED)
    return false;
  // The cache is not synced, so a crash may have garbled the copy.
  store_remove_sources(job->id);
  return sources_open(job, options, arena, &table, error) &&
         source_bundle_read(table.section, path, arena, text, error);
}
