// The source files that a job's results name. A worker bundles them once, and the cache keeps that.
#include "analysis/table/source_bundle.h"
#include "daemon/derived/derived.h"
#include "daemon/jobs/catalogue.h"
#include "daemon/jobs/messages.h"
#include "daemon/jobs/result.h"
#include "daemon/store/cache.h"
#include "daemon/store/files.h"
#include "daemon/store/records.h"

// Adds the job's results that mark sources to `tables`. If there is none, the error is that of one
// that the job asked for.
static bool find_results(SourceTables *tables, const JobRecord *job, Error *error) {
  Error failure = {0};
  bool failed_as_asked = false;
  JSON_EACH(analysis, catalogue_analyses()) {
    if (!json_is_true(json_object_get(analysis, "marks_sources")))
      continue;
    const char *type = json_string_at(analysis, "name");
    Error cause;
    const JobResult *result = result_find(job, text_of(type), true, &cause);
    bool asked = request_analysis(job->request, type);
    if (result) {
      if (!ARRAY_PUSH(tables, result, error))
        return false;
    } else if (asked || !failed_as_asked) {
      failure = cause;
      failed_as_asked = asked;
    }
  }
  if (tables->count == 0)
    *error = failure;
  return tables->count > 0;
}

// Failing to keep the bundle only makes the next request slower.
static bool make_bundle(Derivation *derivation, const JobRecord *job, SourceTables tables,
                        const char *entry, TableSource *bundle, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  const char *spool = store_temporary_path(&arena, error);
  if (!spool ||
      !derivation_run(derivation, message_sources(job, tables, derivation->options, spool, error),
                      bundle, error))
    return records_fail_if_deleted(job->id, error);
  if (cache_serves(job, derivation->options))
    cache_add_entry(entry, bundle->section.file);
  Error ignored;
  SCOPED(record_free) JobRecord still_there = {0};
  if (!records_get(job->id, &still_there, &ignored))
    store_remove_sources(job->id);
  return true;
}

bool derive_sources(Derivation *derivation, const JobRecord *job, TableSource *table,
                    Error *error) {
  SCOPED(array_free) SourceTables tables = {0};
  const char *entry = store_sources_path(job->id, derivation->arena, error);
  if (!entry || !find_results(&tables, job, error) ||
      !result_open(job, tables.items[0], derivation->arena, table, error))
    return false;
  if (derivation_open_cached(derivation, entry, table)) {
    Error damage;
    if (source_bundle_open(table->section.file, &table->section, &table->rows, &damage))
      return true;
    store_remove_sources(job->id);
  }
  return make_bundle(derivation, job, tables, entry, table, error) &&
         source_bundle_open(table->section.file, &table->section, &table->rows, error);
}

bool derive_source_text(Derivation *derivation, const JobRecord *job, Text path, Text *text,
                        Error *error) {
  TableSource table;
  if (!derive_sources(derivation, job, &table, error))
    return false;
  if (source_bundle_read(table.section, path, derivation->arena, text, error))
    return true;
  if (error->code != ERROR_STORE_DAMAGED)
    return false;
  // The cache is not synced, so a crash may have garbled the copy.
  store_remove_sources(job->id);
  return derive_sources(derivation, job, &table, error) &&
         source_bundle_read(table.section, path, derivation->arena, text, error);
}
