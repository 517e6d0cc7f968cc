// POST /v1/gate, as far as the head's job: the REFs, the rules, and the build.
#include "handlers/gate.h"

#include "daemon/jobs/judging.h"
#include "daemon/jobs/reference.h"
#include "daemon/store/records.h"
#include "handlers/routes.h"
#include "handlers/support.h"

#include <inttypes.h>
#include <xxhash.h>

static void release(void *state) {
  Gate *gate = state;
  idempotency_release_key(&gate->idempotency);
  submission_free(&gate->submission);
  record_free(&gate->posted);
  json_release(&gate->wanted);
  for (size_t i = 0; i < SIDE_COUNT; i++)
    gate_side_release(&gate->sides[i]);
}

static bool hold_reference(const char *name, Text reference, GateSide **side, Error *error) {
  SCOPED(record_free) JobRecord job = {0};
  return !reference.data || *side ||
         (reference_resolve(reference, &job, error) && gate_side_hold(&job, side, error)) ||
         FAIL_WITHIN(error, "%s", name);
}

// Those that have been given so far.
static bool hold_references(Gate *gate, Error *error) {
  return hold_reference("base", gate->parameters.base, &gate->sides[SIDE_BASE], error) &&
         hold_reference("head", gate->parameters.head, &gate->sides[SIDE_HEAD], error);
}

static bool hold_posted(Request *request, Error *error) {
  Gate *gate = request->state;
  const char *base = json_string_at(json_object_get(gate->posted.request, "gate"), "base_job");
  return hold_reference("base", text_of(base), &gate->sides[SIDE_BASE], error) &&
         gate_side_hold(&gate->posted, &gate->sides[SIDE_HEAD], error) &&
         request_continue(request, gate_gather_evidence);
}

static bool start_job(Request *request, Error *error) {
  Gate *gate = request->state;
  // A retry is judged against the first try's base: by now `latest:` may be the head itself.
  if (gate->idempotency.replayed)
    gate_side_release(&gate->sides[SIDE_BASE]);
  return idempotency_start_job(&gate->idempotency, request, &gate->posted, error) &&
         request_offload(request, LANE_DISK, hold_posted);
}

static bool store_job(Request *request, Error *error) {
  Gate *gate = request->state;
  gate->submission.new_job.gate_base = &gate->sides[SIDE_BASE]->id;
  return idempotency_store_job(&gate->idempotency, &gate->submission.new_job, request->application,
                               &gate->posted, error) &&
         request_continue(request, start_job);
}

static bool begin_storing(Request *request, Error *error) {
  Gate *gate = request->state;
  if (!idempotency_take_key(&gate->idempotency))
    return idempotency_wait(request, begin_storing);
  return idempotency_check_room(&gate->idempotency, error) &&
         request_offload(request, LANE_QUERY, store_job);
}

// Adds the analyses that `type` did not name, and what tells a retry from another gate.
static bool complete_request(const Gate *gate, json_t *request, Error *error) {
  JSON_EACH(need, json_object_get(gate->wanted, "analyses")) {
    if (!request_analysis(request, json_string_at(need, "name")) &&
        !json_push(json_object_get(request, "analyses"), json_deep_copy(need), error))
      return false;
  }
  Text rules = gate->parameters.rules;
  return json_put(request, "gate",
                  json_pack("{s:o, s:o}", "base", json_bytes(gate->parameters.base), "rules",
                            json_sprintf("%016" PRIx64, XXH3_64bits(rules.data, rules.size))),
                  error);
}

static bool read_rules(Gate *gate, Request *request, Error *error) {
  const json_t *given = gate->submission.new_job.request;
  if (!gate_parameters_read_part(&gate->parameters, request, error))
    return false;
  json_t *needs = judging_needs(gate->parameters.rules, request->application, error);
  if (!needs)
    return FAIL_WITHIN(error, "the rules");
  // The filters are copied, since admission adds to the request's own.
  gate->wanted =
      json_build(error, "{s:o, s:o, s:{}, s:O, s:O*}", "analyses", needs, "filters",
                 json_copy(json_object_get(given, "filters")), "labels", "cache",
                 json_object_get(given, "cache"), "verify", json_object_get(given, "verify"));
  return gate->wanted != NULL;
}

static bool prepare(Request *request, Error *error) {
  Gate *gate = request->state;
  if (!hold_references(gate, error) || !read_rules(gate, request, error))
    return false;
  const GateSide *head = gate->sides[SIDE_HEAD];
  if (!head)
    return complete_request(gate, gate->submission.new_job.request, error) &&
           request_continue(request, begin_storing);
  return reply_job_location(request, head->id, error) &&
         records_begin_gate(head->id, &gate->attempt, error) &&
         request_continue(request, gate_gather_evidence);
}

static bool read_body(Request *request, Error *error) {
  Gate *gate = request->state;
  const JobParameters *parameters = &gate->submission.parameters;
  if (!submission_read_body(&gate->submission, request, error))
    return false;
  if (!gate->parameters.base.data)
    return FAIL(error, ERROR_BAD_PARAMETER,
                "the gate needs a baseline: base=ID, or base=latest:project=app,branch=main");
  if (gate->parameters.head.data &&
      (parameters->labels || job_parameters_value(parameters, "type")))
    return FAIL(error, ERROR_BAD_PARAMETER,
                "head= makes no job, so it takes no labels and no type; for a new job on the same "
                "inputs, give input= instead");
  return request_offload(request, LANE_QUERY, prepare);
}

static bool hold_before_body(Request *request, Error *error) {
  return hold_references(request->state, error) && request_read_body(request, read_body);
}

bool handle_gate(Request *request, Error *error) {
  Gate *gate = state_new(request, sizeof *gate, release, error);
  if (!gate)
    return false;
  request->must_finish = true;
  gate->submission.gate = &gate->parameters;
  return gate_report_choose(&gate->report, request, error) &&
         idempotency_read(&gate->idempotency, request, error) &&
         submission_read_query(&gate->submission, request, error) &&
         idempotency_check_room(&gate->idempotency, error) &&
         request_offload(request, LANE_DISK, hold_before_body);
}
