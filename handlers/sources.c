// GET /v1/jobs/{id}/sources and /v1/jobs/{id}/source: the files that a job's remarks name.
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
  TableSource table;
  return derive_sources(&download->derivation, &download->job.record, &table, error) &&
         download_reply(download, request, &table, error);
}

bool handle_sources(Request *request, Error *error) {
  Download *download = start(request, table_parameters, error);
  if (!download || !download_start(download, request, TEXT(""), error))
    return false;
  for (size_t i = 0; i < request->query.count; i++)
    if (!download_set(download, &request->arena, request->query.items[i], error))
      return false;
  return download_derive(download, request, send_table);
}

static bool send_text(Request *request, Error *error) {
  Download *download = request->state;
  SCOPED(buffer_free) Buffer path = {0};
  unescape_bytes(&path, request->query.items[0].value);
  Text text;
  return buffer_check(&path, error) &&
         derive_source_text(&download->derivation, &download->job.record, buffer_text(&path), &text,
                            error) &&
         reply_bytes(request, 200, "text/plain; charset=utf-8", text);
}

bool handle_source(Request *request, Error *error) {
  Download *download = start(request, text_parameters, error);
  if (!download)
    return false;
  if (request->query.count != 1)
    return FAIL(error, ERROR_BAD_PARAMETER, "give 'path' once, as the job's sources list it");
  return download_derive(download, request, send_text);
}
