#include "handlers/job_document.h"

#include "daemon/jobs/catalogue.h"

#include <math.h>

static json_t *input_counts(const JobStatus *status) {
  const json_t *ended = json_object_get(status->record.outcome, "inputs");
  const Progress *now = &status->progress;
  const struct {
    const char *name;
    uint64_t so_far;
  } counts[] = {{"total", now->total},        {"succeeded", now->done.succeeded},
                {"failed", now->done.failed}, {"skipped", now->skipped},
                {"cached", now->done.cached}, {"direct", now->done.direct}};
  SCOPED(json_release) json_t *document = json_object();
  for (size_t i = 0; i < COUNT_OF(counts); i++) {
    const char *name = counts[i].name;
    json_int_t count = ended ? json_integer_at(ended, name) : (json_int_t)counts[i].so_far;
    if (json_object_set_new(document, name, json_integer(count)) != 0)
      return NULL;
  }
  return json_incref(document);
}

static json_t *result_document(const JobRecord *job, const char *type) {
  const json_t *result = json_object_get(json_object_get(job->outcome, "results"), type);
  json_t *cause = json_object_get(result, "error");
  Error unknown;
  const json_t *analysis = catalogue_find(text_of(type), &unknown);
  bool has_rows = !json_is_object(cause) && !*json_string_at(analysis, "media_type");
  return json_pack("{s:o, s:s, s:O?, s:O*}", "url",
                   json_sprintf("/v1/jobs/%s/results/%s", job->id.text, type), "state",
                   result ? json_string_at(result, "state") : job_state_name(job->state), "rows",
                   has_rows ? json_object_get(result, "rows") : NULL, "error",
                   json_is_object(cause) ? cause : NULL);
}

static json_t *eta(const JobStatus *status) {
  double seconds = status->progress.eta_seconds;
  return seconds < 0 ? json_null() : json_real(ceil(seconds * 10) / 10);
}

json_t *job_document(const JobStatus *status) {
  const JobRecord *job = &status->record;
  SCOPED(json_release) json_t *types = json_array();
  SCOPED(json_release) json_t *results = json_object();
  JSON_EACH(analysis, json_object_get(job->request, "analyses")) {
    const char *type = json_string_at(analysis, "name");
    if (json_array_append_new(types, json_string(type)) != 0 ||
        json_object_set_new(results, type, result_document(job, type)) != 0)
      return NULL;
  }
  const char *waiting_for = status->progress.waiting_for;
  json_t *warnings = json_object_get(job->outcome, "warnings");
  return json_pack(
      "{s:s, s:s, s:O, s:O, s:b, s:o, s:o, s:o, s:o, s:o, s:o*, s:o, s:O*, s:s, s:O, s:s*}", "id",
      job->id.text, "state", job_state_name(job->state), "types", types, "labels",
      json_object_get(job->request, "labels"), "pinned", job->pinned, "created_at",
      record_timestamp(job->created_at), "started_at", record_timestamp(job->started_at),
      "finished_at", record_timestamp(job->finished_at), "inputs", input_counts(status),
      "eta_seconds", eta(status), "waiting_for",
      waiting_for ? json_bytes(text_of(waiting_for)) : NULL, "warnings",
      warnings ? json_incref(warnings) : json_array(), "error", record_failure(job), "llvm_version",
      job->outcome ? json_string_at(job->outcome, "llvm_version") : catalogue_llvm_version(),
      "results", results, "verdict", *job->verdict ? job->verdict : NULL);
}
