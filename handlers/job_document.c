#include "handlers/job_document.h"

#include "daemon/jobs/catalogue.h"
#include "daemon/jobs/result.h"
#include "daemon/store/records.h"

#include <math.h>

static json_t *input_counts(const JobStatus *status) {
  const JobOutcome *ended = status->record.outcome;
  Progress now = ended
                     ? (Progress){ended->total_inputs, ended->skipped_inputs, .done = ended->inputs}
                     : status->progress;
  return json_pack("{s:I, s:I, s:I, s:I, s:I, s:I}", "total", (json_int_t)now.total, "succeeded",
                   (json_int_t)now.done.succeeded, "failed", (json_int_t)now.done.failed, "skipped",
                   (json_int_t)now.skipped, "cached", (json_int_t)now.done.cached, "direct",
                   (json_int_t)now.done.direct);
}

static json_t *result_document(const JobRecord *job, const char *type) {
  const JobResult *result = job_outcome_result(job->outcome, text_of(type));
  Error unknown;
  const json_t *analysis = catalogue_find(text_of(type), &unknown);
  json_t *arguments = request_analysis(job->request, type)->arguments;
  bool has_rows = result && !result->error && !*json_string_at(analysis, "media_type");
  return json_pack("{s:o, s:s, s:o, s:O*, s:s*, s:O*}", "url",
                   json_sprintf("/v1/jobs/%s/results/%s", job->id.text, type), "state",
                   result ? result_state_name(result->state) : job_state_name(job->state), "rows",
                   has_rows ? json_integer((json_int_t)result->table.rows) : json_null(), "error",
                   result ? result->error : NULL, "job", job->request->joins ? job->id.text : NULL,
                   "arguments", json_object_size(arguments) ? arguments : NULL);
}

static json_t *eta(const JobStatus *status) {
  double seconds = status->progress.eta_seconds;
  return seconds < 0 ? json_null() : json_real(ceil(seconds * 10) / 10);
}

// Whether a group brought the analysis, and it found nothing to say.
static bool was_idle(const JobRecord *job, const RequestedAnalysis *analysis) {
  const JobResult *result = job_outcome_result(job->outcome, text_of(analysis->type));
  return analysis->is_optional && !job->request->gate.base && result &&
         result->state == RESULT_SUCCEEDED && result->table.rows == 0;
}

static bool add_results(const JobRecord *holder, const JobRecord *job, json_t *types,
                        json_t *results) {
  for (size_t i = 0; i < holder->request->analysis_count; i++) {
    const char *type = holder->request->analyses[i].type;
    bool is_hidden =
        holder != job && (request_analysis(job->request, type) || json_object_get(results, type) ||
                          !result_is_joined(holder, type));
    if (is_hidden || was_idle(holder, &holder->request->analyses[i]))
      continue;
    if (json_array_append_new(types, json_string(type)) != 0 ||
        json_object_set_new(results, type, result_document(holder, type)) != 0)
      return false;
  }
  return true;
}

static json_t *source_document(const JobSource *source) {
  enum { MOST_NAMES = 10 };
  if (!source->uploads)
    return json_pack("{s:O}", "corpus_dir", source->given_as);
  SCOPED(json_release) json_t *names = json_array();
  size_t count = json_array_size(source->uploads);
  for (size_t i = 0; i < smaller(count, MOST_NAMES); i++)
    if (json_array_append(names, json_object_get(json_array_get(source->uploads, i), "name")) != 0)
      return NULL;
  return json_pack("{s:I, s:O}", "uploads", (json_int_t)count, "names", names);
}

// It takes over `document`, which may be NULL.
static json_t *add_request(json_t *document, const JobRecord *job) {
  const JobRequest *request = job->request;
  SCOPED(json_release) json_t *whole = document;
  bool has_run = job->started_at && job->finished_at;
  json_t *more = json_pack(
      "{s:o, s:O, s:o, s:s*, s:s*}", "source", source_document(&request->source), "filters",
      request->filters, "seconds",
      has_run ? json_real((double)(job->finished_at - job->started_at) / 1000) : json_null(),
      "origin", request->origin, "joins", request->joins ? request->input : NULL);
  return json_object_update_new(whole, more) == 0 ? json_incref(whole) : NULL;
}

json_t *job_document(const JobStatus *status) {
  const JobRecord *job = &status->record;
  SCOPED(json_release) json_t *types = json_array();
  SCOPED(json_release) json_t *results = json_object();
  SCOPED(records_free) JobRecords joined = {0};
  Error cause;
  if (!add_results(job, job, types, results) ||
      (job_state_has_ended(job->state) && !records_find_joined(job->id, &joined, &cause)))
    return NULL;
  for (size_t i = 0; i < joined.count; i++)
    if (!add_results(&joined.items[i], job, types, results))
      return NULL;
  const char *waiting_for = status->progress.waiting_for;
  json_t *document = json_pack(
      "{s:s, s:s, s:O, s:O, s:b, s:o, s:o, s:o, s:o, s:o, s:o*, s:o, s:O*, s:s, s:O, s:s*}", "id",
      job->id.text, "state", job_state_name(job->state), "types", types, "labels",
      job->request->labels, "pinned", job->pinned, "created_at", record_timestamp(job->created_at),
      "started_at", record_timestamp(job->started_at), "finished_at",
      record_timestamp(job->finished_at), "inputs", input_counts(status), "eta_seconds",
      eta(status), "waiting_for", waiting_for ? json_bytes(text_of(waiting_for)) : NULL, "warnings",
      job->outcome ? json_incref(job->outcome->warnings) : json_array(), "error",
      record_failure(job), "llvm_version",
      job->outcome ? job->outcome->llvm_version : catalogue_llvm_version(), "results", results,
      "verdict", *job->verdict ? job->verdict : NULL);
  return add_request(document, job);
}
