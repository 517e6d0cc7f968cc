#include "daemon/derived/statement.h"

#include "daemon/jobs/catalogue.h"
#include "daemon/jobs/result.h"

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
  const JobResult *result =
      result_find(job, text_of(table->name), gatherer->jobs->allow_partial, error);
  return result && result_open(job, result, gatherer->arena, &table->source, error);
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

static bool offer_all(Gatherer *gatherer, const QueriedJob *queried, Error *error) {
  const JobRecord *job = &queried->job;
  if (!result_check_ended(job, error))
    return false;
  for (size_t i = 0; i < job->outcome->result_count; i++) {
    const char *type = job->outcome->results[i].type;
    Error unknown;
    if (!*json_string_at(catalogue_find(text_of(type), &unknown), "media_type") &&
        !offer(gatherer, queried, type, error))
      return false;
  }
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
