// POST /v1/gate: reads the REFs, the rules and the build, starts a gate, and sends its report.
#include "daemon/gate/gate.h"

#include "daemon/gate/needs.h"
#include "daemon/gate/report_formats.h"
#include "daemon/jobs/reference.h"
#include "daemon/store/files.h"
#include "handlers/idempotency.h"
#include "handlers/negotiation.h"
#include "handlers/routes.h"
#include "handlers/submission.h"
#include "handlers/support.h"

#include <inttypes.h>
#include <xxhash.h>

enum { REPORT_JSON, REPORT_MARKDOWN, REPORT_SARIF, REPORT_JUNIT };

static const Offer offers[] = {
    {"json", "application/json", "application/json", REPORT_JSON},
    {"md", "text/markdown", "text/markdown; charset=utf-8", REPORT_MARKDOWN},
    {"sarif", "application/sarif+json", "application/sarif+json", REPORT_SARIF},
    {"xml", "application/xml", "application/xml", REPORT_JUNIT},
    {"xml", "text/xml", "application/xml", REPORT_JUNIT},
    {0},
};

typedef struct {
  GateClient client; // First, so that the client is the state.
  WaitList waiting;
  const Offer *offer;
  GateParameters parameters;
  Submission submission;
  Idempotency idempotency;
  json_t *rules;
  JobRequest needs;
  JobRecord posted; // The job that the request's build became, unless it has head=.
} Gating;

static void release(void *state) {
  Gating *gating = state;
  idempotency_release_key(&gating->idempotency);
  submission_free(&gating->submission);
  record_free(&gating->posted);
  gate_client_free(&gating->client);
}

static const char *render(int format, const json_t *report, Arena *arena, Error *error) {
  if (format == REPORT_SARIF) {
    SCOPED(json_release) json_t *log = report_sarif(report, error);
    return log ? json_print(log, arena, error) : NULL;
  }
  if (format == REPORT_JSON)
    return json_print(report, arena, error);
  SCOPED(buffer_free) Buffer out = {0};
  (format == REPORT_MARKDOWN ? report_markdown : report_junit)(report, &out);
  return buffer_check(&out, error) ? arena_string(arena, buffer_text(&out), error) : NULL;
}

static unsigned status_of(Text verdict) {
  if (text_is(verdict, "pass"))
    return 200;
  return text_is(verdict, "fail") ? 409 : 424;
}

static bool send_report(Request *request, Error *error) {
  const Gating *gating = request->state;
  const json_t *report = gating->client.report;
  const char *body = render(gating->offer->format, report, &request->arena, error);
  return body && reply_bytes(request, status_of(report_text(report, "verdict")),
                             gating->offer->content_type, text_of(body));
}

static void wake(GateClient *client) {
  wait_list_wake(&((Gating *)client)->waiting);
}

static bool wait_for_gate(Request *request, Error *error) {
  Gating *gating = request->state;
  if (gating->client.gate)
    return request_wait(request, &gating->waiting, WAIT_FOREVER, wait_for_gate);
  return error_check(&gating->client.error, error) &&
         request_offload(request, LANE_GATE, send_report);
}

static bool start_gate(Request *request, Error *error) {
  Gating *gating = request->state;
  JobId head;
  bool is_named =
      gating->posted.request
          ? idempotency_start_job(&gating->idempotency, request, &gating->posted, error)
          : job_id_parse(text_of(gate_held_id(gating->client.gate, GATE_HEAD)), &head, error) &&
                reply_job_location(request, head, error);
  gate_start(gating->client.gate);
  return is_named && wait_for_gate(request, error);
}

static bool hold_reference(Gate *gate, GateSideName side, Text reference, Error *error) {
  SCOPED(record_free) JobRecord job = {0};
  return (reference_resolve(reference, &job, error) && gate_hold(gate, side, &job, error)) ||
         FAIL_WITHIN(error, "%s", side == GATE_BASE ? "base" : "head");
}

// Holds the REFs that have been given so far and are not held yet.
static bool hold_references(Gating *gating, Error *error) {
  Gate *gate = gating->client.gate;
  Text references[GATE_SIDE_COUNT] = {gating->parameters.base, gating->parameters.head};
  for (GateSideName side = 0; side < GATE_SIDE_COUNT; side++)
    if (references[side].data && !gate_held_id(gate, side) &&
        !hold_reference(gate, side, references[side], error))
      return false;
  return true;
}

// A retry is judged against the first try's base, since by now `latest:` may be the head itself.
static bool store_retry(Gating *gating, Error *error) {
  Gate *gate = gating->client.gate;
  return hold_reference(gate, GATE_BASE, text_of(gating->posted.request->gate.base_job), error) &&
         gate_hold(gate, GATE_HEAD, &gating->posted, error) &&
         gate_store(gate, gating->rules, &gating->needs, false, error);
}

// The head is stored as undecided, so it is no baseline even if its gate cannot run.
static bool store_new_head(Gating *gating, const Options *options, Error *error) {
  Gate *gate = gating->client.gate;
  NewJob *new_job = &gating->submission.new_job;
  new_job->request.gate.base_job = gate_held_id(gate, GATE_BASE);
  if (!admission_prepare_job(new_job, options, &gating->posted, error))
    return false;
  memcpy(gating->posted.verdict, UNDECIDED, sizeof UNDECIDED);
  if (gate_hold(gate, GATE_HEAD, &gating->posted, error) &&
      gate_store(gate, gating->rules, &gating->needs, true, error))
    return true;
  store_remove_all(gating->posted.id);
  return false;
}

static bool store_build(Request *request, Error *error) {
  Gating *gating = request->state;
  return idempotency_find_job(&gating->idempotency, &gating->submission.new_job, &gating->posted,
                              error) &&
         (gating->idempotency.replayed ? store_retry(gating, error)
                                       : store_new_head(gating, request->application, error)) &&
         request_continue(request, start_gate);
}

static bool check_room(const Gating *gating, Error *error) {
  return gates_check_room(error) && idempotency_check_room(&gating->idempotency, error);
}

static bool take_key(Request *request, Error *error) {
  Gating *gating = request->state;
  if (!idempotency_take_key(&gating->idempotency))
    return idempotency_wait(request, take_key);
  return check_room(gating, error) && request_offload(request, LANE_GATE, store_build);
}

// Adds to the head's request the analyses that `type` did not name, and what tells gates apart.
static bool complete_request(Gating *gating, Arena *arena, Error *error) {
  JobRequest *head = &gating->submission.new_job.request;
  Text rules = gating->parameters.rules;
  return (head->gate.base = json_adopt(arena, json_bytes(gating->parameters.base), error)) &&
         (head->gate.rules =
              arena_printf(arena, error, "%016" PRIx64, XXH3_64bits(rules.data, rules.size))) &&
         needs_add_to(&gating->needs, arena, head, error);
}

static bool read_rules(Gating *gating, Request *request, Error *error) {
  Text rules = gating->parameters.rules;
  if (rules.data && !(gating->rules = json_adopt(&request->arena, json_bytes(rules), error)))
    return false;
  return needs_find(gating->rules, &gating->submission.new_job.request, request->application,
                    &request->arena, &gating->needs, error) ||
         FAIL_WITHIN(error, "the rules");
}

static bool check_parameters(const Gating *gating, Error *error) {
  const JobParameters *parameters = &gating->submission.parameters;
  if (!gating->parameters.base.data)
    return FAIL(error, ERROR_BAD_PARAMETER,
                "the gate needs a baseline: base=ID, or base=latest:project=app,branch=main");
  if (gating->parameters.head.data &&
      (parameters->labels || job_parameters_value(parameters, "type")))
    return FAIL(error, ERROR_BAD_PARAMETER,
                "head= makes no job, so it takes no labels and no type; for a new job on the same "
                "inputs, give input= instead");
  return true;
}

static bool read_parameters(Request *request, Error *error) {
  Gating *gating = request->state;
  if (!submission_read_body(&gating->submission, request, error) ||
      !check_parameters(gating, error) || !hold_references(gating, error) ||
      !read_rules(gating, request, error))
    return false;
  if (!gating->parameters.head.data)
    return complete_request(gating, &request->arena, error) && request_continue(request, take_key);
  return gate_store(gating->client.gate, gating->rules, &gating->needs, false, error) &&
         request_continue(request, start_gate);
}

static bool on_body(Request *request, UNUSED Error *error) {
  return request_offload(request, LANE_GATE, read_parameters);
}

static bool hold_before_body(Request *request, Error *error) {
  return hold_references(request->state, error) && request_read_body(request, on_body);
}

bool handle_gate(Request *request, Error *error) {
  Gating *gating = state_new(request, sizeof *gating, release, error);
  if (!gating)
    return false;
  gating->client.ended = wake;
  gating->submission.gate = &gating->parameters;
  return (gating->offer = negotiate(request, offers, ".json, .md, .sarif or .xml", error)) &&
         idempotency_read(&gating->idempotency, request, error) &&
         submission_read_query(&gating->submission, request, error) && check_room(gating, error) &&
         gate_new(&gating->client, error) && request_offload(request, LANE_DISK, hold_before_body);
}
