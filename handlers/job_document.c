#include "handlers/job_document.h"

#include "daemon/jobs/catalogue.h"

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
  bool has_rows = result && !result->error && !*json_string_at(analysis, "media_type");
  return json_pack("{s:o, s:s, s:o, s:O*}", "url",
                   json_sprintf("/v1/jobs/%s/results/%s", job->id.text, type), "state",
                   result ? result_state_name(result->state) : job_state_name(job->state), "rows",
                   has_rows ? json_integer((json_int_t)result->table.rows) : json_null(), "error",
                   result ? result->error : NULL);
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

json_t *job_document(const JobStatus *status) {
  const JobRecord *job = &status->record;
  SCOPED(json_release) json_t *types = json_array();
  SCOPED(json_release) json_t *results = json_object();
  for (size_t i = 0; i < job->request->analysis_count; i++) {
    const char *type = job->request->analyses[i].type;
    if (was_idle(job, &job->request->analyses[i]))
      continue;
    if (json_array_append_new(types, json_string(type)) != 0 ||
        json_object_set_new(results, type, result_document(job, type)) != 0)
      return NULL;
  }
  const char *waiting_for = status->progress.waiting_for;
  return json_pack(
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
}
