#include "daemon/store/job_request.h"

#include <stdlib.h>

static bool put_source(json_t *document, JobSource source, Error *error) {
  if (source.uploads)
    return json_put(document, "source", json_pack("{s:O}", "uploads", source.uploads), error);
  return !source.corpus_dir ||
         json_put(document, "source",
                  json_pack("{s:O, s:O, s:I}", "corpus_dir", source.corpus_dir, "given_as",
                            source.given_as, "unchanged_since", (json_int_t)source.unchanged_since),
                  error);
}

static bool put_copy(json_t *document, const JobRequest *request, Error *error) {
  return !request->origin ||
         json_put(document, "copy",
                  json_pack("{s:s, s:s, s:I, s:b}", "input", request->input, "origin",
                            request->origin, "time", (json_int_t)request->origin_time, "joins",
                            request->joins),
                  error);
}

json_t *job_request_to_json(const JobRequest *request, Error *error) {
  SCOPED(json_release) json_t *analyses = json_array();
  for (size_t i = 0; i < request->analysis_count; i++)
    if (!json_push(analyses,
                   json_pack("{s:s, s:O, s:o*}", "name", request->analyses[i].type, "arguments",
                             request->analyses[i].arguments, "optional",
                             request->analyses[i].is_optional ? json_true() : NULL),
                   error))
      return NULL;
  SCOPED(json_release)
  json_t *document =
      json_build(error, "{s:O, s:O, s:O, s:b, s:o*, s:s*, s:s*}", "analyses", analyses, "filters",
                 request->filters, "labels", request->labels, "cache", request->cache, "verify",
                 request->verify ? json_true() : NULL, "idempotency_key", request->idempotency_key,
                 "fingerprint", request->fingerprint);
  return document && put_source(document, request->source, error) &&
                 put_copy(document, request, error) &&
                 (!request->gate.base ||
                  json_put(document, "gate",
                           json_pack("{s:O, s:s, s:s*}", "base", request->gate.base, "rules",
                                     request->gate.rules, "base_job", request->gate.base_job),
                           error))
             ? json_incref(document)
             : NULL;
}

static bool read_analyses(json_t *list, JobRequest *request, Error *error) {
  if (json_array_size(list) == 0)
    return FAIL(error, ERROR_INTERNAL, "it has no analyses");
  if (!(request->analyses = calloc(json_array_size(list), sizeof(RequestedAnalysis))))
    return FAIL_MEMORY(error);
  JSON_EACH(item, list) {
    RequestedAnalysis *analysis = &request->analyses[request->analysis_count++];
    if (!json_read(item, error, "{s:s, s:o}", "name", &analysis->type, "arguments",
                   &analysis->arguments))
      return false;
    analysis->is_optional = json_is_true(json_object_get(item, "optional"));
  }
  return true;
}

static bool read_source(json_t *document, JobSource *source, Error *error) {
  source->uploads = json_object_get(document, "uploads");
  return source->uploads ||
         json_read(document, error, "{s:o, s:o, s:I}", "corpus_dir", &source->corpus_dir,
                   "given_as", &source->given_as, "unchanged_since", &source->unchanged_since);
}

static bool read_request(JobRequest *request, Error *error) {
  json_t *analyses = NULL;
  json_t *source = NULL;
  int cache = 0;
  int verify = 0;
  if (!json_read(
          request->document, error, "{s:o, s:o, s:o, s:o, s:b, s?b, s?s, s?s, s?{s:o, s:s, s:s}}",
          "analyses", &analyses, "source", &source, "filters", &request->filters, "labels",
          &request->labels, "cache", &cache, "verify", &verify, "idempotency_key",
          &request->idempotency_key, "fingerprint", &request->fingerprint, "gate", "base",
          &request->gate.base, "rules", &request->gate.rules, "base_job", &request->gate.base_job))
    return false;
  int joins = 0;
  if (!json_read(request->document, error, "{s?{s:s, s:s, s:I, s:b}}", "copy", "input",
                 &request->input, "origin", &request->origin, "time", &request->origin_time,
                 "joins", &joins))
    return false;
  request->joins = joins;
  request->cache = cache;
  request->verify = verify;
  return read_analyses(analyses, request, error) && read_source(source, &request->source, error);
}

JobRequest *job_request_parse(json_t *document, Error *error) {
  SCOPED(json_release) json_t *owned = document;
  if (!owned)
    return NULL;
  SCOPED(job_request_release) JobRequest *request = job_request_share(calloc(1, sizeof *request));
  if (!request) {
    FAIL_MEMORY(error);
    return NULL;
  }
  request->document = json_incref(owned);
  return read_request(request, error) || FAIL_WITHIN(error, "the job's request")
             ? job_request_share(request)
             : NULL;
}

JobRequest *job_request_share(JobRequest *request) {
  if (request)
    request->holders++;
  return request;
}

void job_request_release(JobRequest **request) {
  if (*request && --(*request)->holders == 0) {
    json_decref((*request)->document);
    free((*request)->analyses);
    free(*request);
  }
  *request = NULL;
}

const RequestedAnalysis *request_analysis(const JobRequest *request, const char *type) {
  for (size_t i = 0; i < request->analysis_count; i++)
    if (strcmp(request->analyses[i].type, type) == 0)
      return &request->analyses[i];
  return NULL;
}

bool request_has_extents(const JobRequest *request) {
  const char *name = NULL;
  json_t *values = NULL;
  for (size_t i = 0; i < request->analysis_count; i++)
    json_object_foreach(request->analyses[i].arguments, name, values) {
      JSON_EACH(value, values) {
        if (json_is_object(value))
          return true;
      }
    }
  return false;
}
