// POST /v1/jobs, POST /v1/jobs/{id}/analyses and POST /v1/analyze/{type}
#include "handlers/idempotency.h"
#include "handlers/job_document.h"
#include "handlers/routes.h"
#include "handlers/submission.h"
#include "handlers/support.h"

typedef struct {
  Submission submission;
  Download download;
  Idempotency idempotency;
  JobRecord record;
} Posting;

static void release(void *state) {
  Posting *posting = state;
  idempotency_release_key(&posting->idempotency);
  submission_free(&posting->submission);
  download_free(&posting->download);
  record_free(&posting->record);
}

static bool send_result(Request *request, Error *error) {
  Posting *posting = request->state;
  return download_send(&posting->download, request, posting->record.id, error);
}

static bool start_job(Request *request, Error *error) {
  Posting *posting = request->state;
  JobId id = posting->record.id;
  if (!idempotency_start_job(&posting->idempotency, request, &posting->record, error))
    return false;
  if (posting->submission.download)
    return wait_for_job(request, id, WAIT_FOREVER, send_result, error);
  SCOPED(job_status_free) JobStatus status = {0};
  return scheduler_status(id, &status, error) &&
         reply_json(request, 202, job_document(&status), error);
}

static bool store_job(Request *request, Error *error) {
  Posting *posting = request->state;
  NewJob *new_job = &posting->submission.new_job;
  return idempotency_find_job(&posting->idempotency, new_job, &posting->record, error) &&
         (posting->idempotency.replayed ||
          admission_store_job(new_job, request->application, &posting->record, error)) &&
         request_continue(request, start_job);
}

static bool begin_storing(Request *request, Error *error) {
  Posting *posting = request->state;
  if (!idempotency_take_key(&posting->idempotency))
    return idempotency_wait(request, begin_storing);
  bool slow =
      posting->idempotency.key || admission_needs_worker(&posting->submission.new_job.request);
  return idempotency_check_room(&posting->idempotency, error) &&
         request_offload(request, slow ? LANE_GATE : LANE_DISK, store_job);
}

static bool read_parameters(Request *request, Error *error) {
  Posting *posting = request->state;
  return submission_read_body(&posting->submission, request, error) &&
         request_continue(request, begin_storing);
}

// A raw body holds no parameters. Any other may hold many thousands, too many for the loop.
static bool read_body(Request *request, Error *error) {
  return request->body.kind == BODY_RAW ? read_parameters(request, error)
                                        : request_offload(request, LANE_DISK, read_parameters);
}

static bool read_query(Posting *posting, Request *request, Error *error) {
  return idempotency_read(&posting->idempotency, request, error) &&
         submission_read_query(&posting->submission, request, error) &&
         idempotency_check_room(&posting->idempotency, error) &&
         request_read_body(request, read_body);
}

bool handle_submit(Request *request, Error *error) {
  Posting *posting = state_new(request, sizeof *posting, release, error);
  return posting && read_query(posting, request, error);
}

bool handle_join(Request *request, Error *error) {
  Posting *posting = state_new(request, sizeof *posting, release, error);
  JobId id;
  if (!posting || !captured_job_id(request, &id, error))
    return false;
  posting->submission.new_job.joins = true;
  return job_parameters_add(&posting->submission.parameters, TEXT("input"),
                            request_capture(request, "id"), error) &&
         read_query(posting, request, error);
}

bool handle_analyze(Request *request, Error *error) {
  Posting *posting = state_new(request, sizeof *posting, release, error);
  if (!posting)
    return false;
  posting->submission.download = &posting->download;
  return download_start(&posting->download, request, request_capture(request, "type"), error) &&
         read_query(posting, request, error);
}
