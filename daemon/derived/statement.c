#include "daemon/derived/statement.h"

#include "analysis/base/interner.h"
#include "daemon/jobs/catalogue.h"
#include "daemon/jobs/result.h"
#include "daemon/store/records.h"

typedef struct {
  const QueriedJobs *jobs;
  Arena *arena;
  ARRAY(NamedTable) tables;
  Buffer known;
} Gatherer;

static void gatherer_free(Gatherer *gatherer) {
  array_free(&gatherer->tables);
  buffer_free(&gatherer->known);
}

static bool open_table(const Gatherer *gatherer, const JobRecord *job, NamedTable *table,
                       Error *error) {
  if (strcmp(table->name, "errors") == 0)
    return result_open_errors(job, gatherer->arena, &table->source, error);
  if (strcmp(table->name, "inputs") == 0)
    return result_open_inputs(job, gatherer->arena, &table->source, error);
  SCOPED(record_free) JobRecord holder = record_copy(job);
  const JobResult *result =
      result_follow_join(&holder, text_of(table->name), error)
          ? result_find(&holder, text_of(table->name), gatherer->jobs->allow_partial, error)
          : NULL;
  return result && result_open(&holder, result, gatherer->arena, &table->source, error);
}

// A result that has failed, or is partial, stands in the way only of a query that names it.
static bool offer(Gatherer *gatherer, const QueriedJob *queried, const char *name, Error *error) {
  buffer_printf(&gatherer->known, "%s%s%s%s", gatherer->known.size ? ", " : "", queried->name,
                *queried->name ? "." : "", name);
  NamedTable table = {.job = queried->name, .name = name};
  return !sql_mentions(gatherer->jobs->sql, name) ||
         (open_table(gatherer, &queried->job, &table, error) &&
          ARRAY_PUSH(&gatherer->tables, table, error));
}

static bool offer_results(Gatherer *gatherer, const QueriedJob *queried, const JobRequest *request,
                          Interner *offered, Error *error) {
  for (size_t i = 0, number = 0; i < request->analysis_count; i++) {
    Error unknown;
    Text type = text_of(request->analyses[i].type);
    size_t known = offered->keys.count;
    if (!interner_add(offered, type, &number, error) ||
        !arena_keep(gatherer->arena, &type, error) ||
        (number == known && !*json_string_at(catalogue_find(type, &unknown), "media_type") &&
         !offer(gatherer, queried, type.data, error)))
      return false;
  }
  return true;
}

static bool offer_all(Gatherer *gatherer, const QueriedJob *queried, Error *error) {
  SCOPED(interner_free) Interner offered = {0};
  SCOPED(records_free) JobRecords joined = {0};
  if (!result_check_ended(&queried->job, error) ||
      !records_find_joined(queried->job.id, &joined, error) ||
      !offer_results(gatherer, queried, queried->job.request, &offered, error))
    return false;
  for (size_t i = 0; i < joined.count; i++)
    if (!offer_results(gatherer, queried, joined.items[i].request, &offered, error))
      return false;
  return offer(gatherer, queried, "inputs", error) && offer(gatherer, queried, "errors", error);
}

bool derive_statement(Derivation *derivation, const QueriedJobs *jobs, TableSource *table,
                      Error *error) {
  SCOPED(gatherer_free) Gatherer gatherer = {jobs, .arena = derivation->arena};
  for (size_t i = 0; i < jobs->count; i++)
    if (!offer_all(&gatherer, &jobs->items[i], error))
      return FAIL_WITHIN(error, "job %s", jobs->items[i].job.id.text);
  StatementRequest request = {jobs->sql, gatherer.tables.items, gatherer.tables.count,
                              buffer_string(&gatherer.known, error)};
  TableSummary summary;
  *table = (TableSource){0};
  if (!request.known ||
      !derivation_run(derivation, statement_request_write(&request, error), table, error) ||
      !table_read_summary(table->section, &summary, error))
    return false;
  table->rows = summary.rows;
  return true;
}
