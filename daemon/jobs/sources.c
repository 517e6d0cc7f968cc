#include "daemon/jobs/sources.h"

#include "analysis/base/file.h"
#include "analysis/table/source_bundle.h"
#include "daemon/exec/task.h"
#include "daemon/jobs/messages.h"
#include "daemon/jobs/result.h"
#include "daemon/store/cache.h"
#include "daemon/store/files.h"
#include "daemon/store/records.h"

// One of the two is enough. If neither can be had, the error is that of the one that was asked for.
static bool find_results(SourceTables *tables, const JobRecord *job, Error *error) {
  bool only_loops =
      request_analysis(job->request, "loops") && !request_analysis(job->request, "remarks");
  Error other;
  tables->loops = result_find(job, TEXT("loops"), true, only_loops ? error : &other);
  tables->remarks = result_find(job, TEXT("remarks"), true, only_loops ? &other : error);
  return tables->remarks || tables->loops;
}

// Returns a descriptor, or -1. Failing to keep the bundle only makes the next request slower.
static int make_bundle(const JobRecord *job, SourceTables tables, const Options *options,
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
  SourceTables tables;
  const char *cached = store_sources_path(job->id, arena, error);
  if (!cached || !find_results(&tables, job, error) ||
      !result_open(job, tables.remarks ? tables.remarks : tables.loops, arena, table, error))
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
