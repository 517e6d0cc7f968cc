#include "daemon/jobs/gate_side.h"

#include "daemon/jobs/admission.h"
#include "daemon/jobs/catalogue.h"
#include "daemon/log.h"
#include "daemon/store/files.h"
#include "daemon/store/records.h"

#include <stdlib.h>

enum { STATUS_OF_BAD_INPUT = 422 };

static void remove_files(void *context) {
  const GateSide *side = context;
  Error error;
  if (side->held.request)
    store_remove_all(side->held.id);
  if (!side->auxiliary.request)
    return;
  if (records_delete(side->auxiliary.id, &error))
    store_remove_all(side->auxiliary.id);
  else
    log_warning("cannot remove job %s: %s", side->auxiliary.id.text, error.message);
}

static void free_side(void *context) {
  GateSide *side = context;
  record_free(&side->held);
  record_free(&side->auxiliary);
  free(side);
}

static void start_removal(JobWatch *watch) {
  GateSide *side = (GateSide *)watch;
  offload(&side->removal, LANE_QUERY, remove_files, free_side, side);
}

void gate_side_release(GateSide **owner) {
  GateSide *side = *owner;
  *owner = NULL;
  if (!side)
    return;
  side->watch.ended = start_removal;
  if (scheduler_watch(side->auxiliary.id, &side->watch))
    scheduler_cancel(side->auxiliary.id);
  else
    start_removal(&side->watch);
}

// Results that have just been deleted are no loss: they can be made again.
static void hold_results(GateSide *side) {
  Error absence;
  side->holds_results = job_state_has_ended(side->held.state) &&
                        store_link(side->id, side->held.id, FOLDER_RESULTS, &absence);
}

bool gate_side_hold(const JobRecord *job, GateSide **owner, Error *error) {
  GateSide *side = *owner = calloc(1, sizeof *side);
  JobId links;
  if (!side)
    return FAIL_MEMORY(error);
  if (!job_id_generate(&links, error))
    return false;
  side->id = job->id;
  side->held = record_copy(job);
  side->held.id = links;
  hold_results(side);
  return !json_object_get(json_object_get(job->request, "source"), "uploads") ||
         store_link(job->id, links, FOLDER_INPUTS, error) ||
         records_fail_if_deleted(job->id, error);
}

bool gate_side_catch_up(GateSide *side, Error *error) {
  SCOPED(record_free) JobRecord now = {0};
  if (job_state_has_ended(side->held.state))
    return true;
  if (!records_get(side->id, &now, error))
    return false;
  if (now.state == JOB_CANCELLED)
    return FAIL(error, ERROR_CANCELLED, "job %s was cancelled", side->id.text);
  side->held.state = now.state;
  side->held.outcome = json_incref(now.outcome);
  hold_results(side);
  return true;
}

// Whether the job got as far as its inputs allow. If not, the error says what stopped it.
static bool check_ran_its_course(const JobRecord *job, Error *error) {
  const json_t *cause = json_object_get(job->outcome, "error");
  if (!job_state_has_ended(job->state))
    return FAIL(error, ERROR_UNAVAILABLE, "the daemon is stopping");
  if (!cause)
    return true;
  json_to_error(cause, error);
  return error_code_status(error->code) == STATUS_OF_BAD_INPUT;
}

static bool has_analyses(const json_t *request, const json_t *wanted) {
  JSON_EACH(analysis, json_object_get(wanted, "analyses")) {
    if (!json_equal(analysis, request_analysis(request, json_string_at(analysis, "name"))))
      return false;
  }
  return true;
}

static bool has_filters(const json_t *request, const json_t *wanted) {
  const char *name = NULL;
  const json_t *value = NULL;
  json_object_foreach(json_object_get(wanted, "filters"), name, value) {
    if (!json_equal(value, json_object_get(json_object_get(request, "filters"), name)))
      return false;
  }
  return true;
}

static bool has_verification(const json_t *request, const json_t *wanted) {
  return json_object_get(request, "verify") || !json_object_get(wanted, "verify");
}

static bool held_results_serve(const GateSide *side, const json_t *wanted) {
  const JobRecord *job = &side->held;
  Error cause;
  return check_ran_its_course(job, &cause) &&
         (side->holds_results || json_object_get(job->outcome, "error")) &&
         strcmp(json_string_at(job->outcome, "made_by"), catalogue_maker()) == 0 &&
         has_analyses(job->request, wanted) && has_filters(job->request, wanted) &&
         has_verification(job->request, wanted);
}

bool gate_side_provide(GateSide *side, const json_t *wanted, const Options *options, Error *error) {
  if (held_results_serve(side, wanted))
    return true;
  SCOPED(json_release) json_t *request = json_deep_copy(wanted);
  if (!request)
    return FAIL_MEMORY(error);
  NewJob new_job = {.request = request, .auxiliary_to = &side->held, .spool = -1};
  if (admission_store_job(&new_job, options, &side->auxiliary, error))
    return true;
  record_free(&side->auxiliary);
  return false;
}

const JobRecord *gate_side_evidence(GateSide *side, Error *error) {
  if (!side->auxiliary.request)
    return &side->held;
  SCOPED(record_free) JobRecord ended = {0};
  if (!records_get(side->auxiliary.id, &ended, error) || !check_ran_its_course(&ended, error))
    return NULL;
  side->auxiliary.outcome = json_incref(ended.outcome);
  return &side->auxiliary;
}
