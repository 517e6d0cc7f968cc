// GET /v1/jobs/{id}/sources and /v1/jobs/{id}/source: the files that a job's remarks name.
#include "daemon/jobs/sources.h"

#include "analysis/base/escape.h"
#include "handlers/results.h"
#include "handlers/routes.h"
#include "handlers/support.h"

static const char *const table_parameters[] = {SHAPE_PARAMETER_NAMES, NULL};
static const char *const text_parameters[] = {"path", NULL};

static void release(void *download) {
  download_free(download);
}

static Download *start(Request *request, const char *const *parameters, Error *error) {
  Download *download = state_new(request, sizeof *download, release, error);
  JobId id;
  return download && query_allow_only(request, parameters, error) &&
                 captured_job_id(request, &id, error) && scheduler_status(id, &download->job, error)
             ? download
             : NULL;
}

static bool send_table(Request *request, Error *error) {
  Download *download = request->state;
  Arena *arena = &request->arena;
  TableSource table;
  if (!sources_open(&download->job.record, request->application, arena, &table, error))
    return false;
  TableStream *stream = table_stream_open(table, &download->shape, download->format, arena, error);
  return stream && reply_header(request, "Vary", "Accept", error) &&
         reply_stream(request, download->media_type, table_stream_fill, stream);
}

bool handle_sources(Request *request, Error *error) {
  Download *download = start(request, table_parameters, error);
  if (!download || !download_start(download, request, TEXT(""), error))
    return false;
  for (size_t i = 0; i < request->query.count; i++)
    if (!download_set(download, &request->arena, request->query.items[i], error))
      return false;
  return request_offload(request, LANE_QUERY, send_table);
}

static bool send_text(Request *request, Error *error) {
  const Download *download = request->state;
  SCOPED(buffer_free) Buffer path = {0};
  unescape_bytes(&path, request->query.items[0].value);
  Text text;
  return buffer_check(&path, error) &&
         sources_read(&download->job.record, request->application, buffer_text(&path),
                      &request->arena, &text, error) &&
         reply_bytes(request, 200, "text/plain; charset=utf-8", text);
}

bool handle_source(Request *request, Error *error) {
  if (!start(request, text_parameters, error))
    return false;
  if (request->query.count != 1)
    return FAIL(error, ERROR_BAD_PARAMETER, "give 'path' once, as the job's sources list it");
  return request_offload(request, LANE_QUERY, send_text);
}
