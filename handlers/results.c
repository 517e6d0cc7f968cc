#include "handlers/results.h"

#include "config.h"
#include "daemon/jobs/arguments.h"
#include "daemon/jobs/catalogue.h"
#include "daemon/jobs/result.h"
#include "daemon/store/records.h"
#include "handlers/negotiation.h"
#include "handlers/routes.h"
#include "handlers/support.h"

#include <inttypes.h>
#include <xxhash.h>

const char *const download_parameters[] = {"partial", SHAPE_PARAMETER_NAMES, NULL};

static const char varies_with[] = "Accept, Accept-Encoding";

void download_free(Download *download) {
  job_status_free(&download->job);
}

bool download_start(Download *download, const Request *request, Text type, Error *error) {
  const json_t *analysis = type.size ? catalogue_find(type, error) : NULL;
  if (type.size && !analysis)
    return false;
  download->type = type;
  download->media_type = json_string_at(analysis, "media_type");
  if (!*download->media_type)
    return negotiate_table_format(request, &download->format, &download->media_type, error);
  download->format = FORMAT_RAW;
  return request->extension.size == 0 ||
         FAIL(error, ERROR_BAD_PARAMETER, "%s gives a file, not a table; leave out '.%s'",
              type.data, request->extension.data);
}

bool download_set(Download *download, Arena *arena, Pair parameter, Error *error) {
  if (!text_is_among(parameter.name, download_parameters))
    return fail_unknown_parameter(parameter.name, download_parameters, error);
  if (text_is(parameter.name, "partial"))
    return parse_flag("partial", parameter.value, &download->allow_partial, error);
  if (download->format == FORMAT_RAW)
    return FAIL(error, ERROR_BAD_PARAMETER, "%s gives a file, not a table, so it takes no '%.*s'",
                download->type.data, TEXT_ARGS(parameter.name));
  return shape_set(&download->shape, arena, parameter.name, parameter.value, error);
}

void result_explain_failure(Request *request, const JobRecord *job, Text type, json_t *partial_url,
                            const Error *error) {
  SCOPED(json_release) json_t *url = partial_url;
  const JobResult *result = job_outcome_result(job->outcome, type);
  if (!job->outcome || error->code == ERROR_NOT_FOUND)
    return;
  request_problem_extra(request,
                        json_pack("{s:O*, s:o, s:O*}", "failures", result ? result->failures : NULL,
                                  "errors_url", json_sprintf("/v1/jobs/%s/errors", job->id.text),
                                  "partial_url", error->code == ERROR_PARTIAL_RESULT ? url : NULL));
}

// A result never changes, so the tag only needs to tell its shapes, formats and codings apart.
static const char *entity_tag(const Download *download, Request *request, Error *error) {
  uint64_t hash = XXH3_64bits_withSeed(PACKAGE_VERSION, sizeof PACKAGE_VERSION, download->format);
  hash = XXH3_64bits_withSeed(download->type.data, download->type.size, hash);
  for (size_t i = 0; i < request->query.count; i++) {
    Pair pair = request->query.items[i];
    hash = XXH3_64bits_withSeed(pair.name.data, pair.name.size, hash);
    hash = XXH3_64bits_withSeed(pair.value.data, pair.value.size, hash);
  }
  const char *coding = request_content_coding(request);
  return arena_printf(&request->arena, error, "\"%s-%016" PRIx64 "%s\"",
                      download->job.record.id.text, hash, coding ? coding : "");
}

static bool add_headers(const Download *download, Request *request, const char *tag, Error *error) {
  const json_t *warnings = download->job.record.outcome->warnings;
  const char *count = arena_printf(&request->arena, error, "%zu", json_array_size(warnings));
  return count && reply_header(request, "ETag", tag, error) &&
         reply_header(request, "Irstat-Warnings", count, error);
}

// A file whose type depends on the data says what it is.
static bool describe_file(Download *download, Request *request, Error *error) {
  const json_t *file = download->result ? download->result->file : NULL;
  if (!file)
    return true;
  download->media_type = json_string_at(file, "media_type");
  const char *disposition = arena_printf(&request->arena, error, "attachment; filename=\"%s\"",
                                         json_string_at(file, "name"));
  return disposition && reply_header(request, "Content-Disposition", disposition, error);
}

static void cancel(void *derivation) {
  ((Derivation *)derivation)->cancelled = true;
}

bool download_derive(Download *download, Request *request, Step *next) {
  download->derivation.options = request->application;
  download->derivation.arena = &request->arena;
  request_on_departure(request, cancel, &download->derivation);
  return request_offload(request, LANE_DERIVE, next);
}

bool download_reply(Download *download, Request *request, TableSource *table, Error *error) {
  if (!derive_page(&download->derivation, &download->shape, table, error))
    return false;
  TableStream *stream =
      table_stream_open(table, &download->shape, download->format, &request->arena, error);
  return stream && reply_header(request, "Vary", varies_with, error) &&
         reply_stream(request, download->media_type, table_stream_fill, stream, error);
}

static bool stream_table(Request *request, Error *error) {
  Download *download = request->state;
  const JobRecord *job = &download->job.record;
  Arena *arena = &request->arena;
  TableSource source;
  const char *tag = entity_tag(download, request, error);
  if (!tag || !(download->result
                    ? result_open(job, download->result, arena, &source, error)
                    : (download->is_of_inputs ? result_open_inputs
                                              : result_open_errors)(job, arena, &source, error)))
    return false;
  bool is_known = false;
  if (!request_check_tag(request, tag, &is_known, error))
    return false;
  if (is_known)
    return add_headers(download, request, tag, error) &&
           reply_header(request, "Vary", varies_with, error) && reply_empty(request, 304);
  if (!describe_file(download, request, error) ||
      !download_reply(download, request, &source, error))
    return records_fail_if_deleted(job->id, error);
  return add_headers(download, request, tag, error);
}

bool download_send(Download *download, Request *request, JobId id, Error *error) {
  request->state = download;
  if (!scheduler_status(id, &download->job, error) ||
      (download->type.size && !result_follow_join(&download->job.record, download->type, error)))
    return false;
  if (download->type.size && !(download->result = result_find(&download->job.record, download->type,
                                                              download->allow_partial, error))) {
    result_explain_failure(request, &download->job.record, download->type,
                           json_sprintf("/v1/jobs/%s/results/%s%s%.*s?partial=1", id.text,
                                        download->type.data, request->extension.size ? "." : "",
                                        TEXT_ARGS(request->extension)),
                           error);
    return false;
  }
  return shape_needs_worker(&download->shape) ? download_derive(download, request, stream_table)
                                              : request_offload(request, LANE_DISK, stream_table);
}

static void release(void *download) {
  download_free(download);
}

static bool download_captured(Request *request, Text type, bool is_of_inputs, Error *error) {
  Download *download = state_new(request, sizeof *download, release, error);
  JobId id;
  if (!download || !captured_job_id(request, &id, error) ||
      !download_start(download, request, type, error))
    return false;
  download->is_of_inputs = is_of_inputs;
  for (size_t i = 0; i < request->query.count; i++)
    if (!download_set(download, &request->arena, request->query.items[i], error))
      return false;
  return download_send(download, request, id, error);
}

bool handle_result(Request *request, Error *error) {
  return download_captured(request, request_capture(request, "type"), false, error);
}

bool handle_errors(Request *request, Error *error) {
  return download_captured(request, TEXT(""), false, error);
}

bool handle_inputs(Request *request, Error *error) {
  return download_captured(request, TEXT(""), true, error);
}
