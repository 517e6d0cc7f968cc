// POST /v1/gate, from the two sides to the verdict.
#include "daemon/jobs/judging.h"
#include "daemon/store/records.h"
#include "handlers/gate.h"
#include "handlers/support.h"

static const char *const side_names[SIDE_COUNT] = {"base", "head"};

static bool fail_on_side(const Gate *gate, size_t side, Error *error) {
  return FAIL_WITHIN(error, "%s (job %s)", side_names[side], gate->sides[side]->id.text);
}

static bool status_of(const char *verdict, unsigned *status, Error *error) {
  static const struct {
    const char *verdict;
    unsigned status;
  } statuses[] = {{"pass", 200}, {"fail", 409}, {"inconclusive", 424}};
  for (size_t i = 0; i < COUNT_OF(statuses); i++) {
    *status = statuses[i].status;
    if (strcmp(verdict, statuses[i].verdict) == 0)
      return true;
  }
  return FAIL(error, ERROR_INTERNAL, "the worker gave the verdict '%s'", verdict);
}

static bool judge(Request *request, Error *error) {
  Gate *gate = request->state;
  const JobRecord *evidence[SIDE_COUNT];
  for (size_t i = 0; i < SIDE_COUNT; i++)
    if (!(evidence[i] = gate_side_evidence(gate->sides[i], error)))
      return fail_on_side(gate, i, error);
  SCOPED(json_release)
  json_t *document = judging_verdict(gate->parameters.rules, evidence[SIDE_BASE],
                                     evidence[SIDE_HEAD], request->application, error);
  if (!document)
    return false;
  for (size_t i = 0; i < SIDE_COUNT; i++)
    if (!json_put(document, side_names[i], json_string(gate->sides[i]->id.text), error))
      return false;
  const char *verdict = json_string_at(document, "verdict");
  unsigned status = 0;
  return status_of(verdict, &status, error) &&
         records_end_gate(gate->sides[SIDE_HEAD]->id, gate->attempt, verdict, error) &&
         gate_report_send(&gate->report, request, status, document, error);
}

static bool await_auxiliary_jobs(Request *request, Error *error) {
  Gate *gate = request->state;
  if (gate->side == SIDE_COUNT)
    return request_offload(request, LANE_QUERY, judge);
  return wait_for_job(request, gate->sides[gate->side++]->auxiliary.id, WAIT_FOREVER,
                      await_auxiliary_jobs, error);
}

static bool start_auxiliary_job(Request *request, Error *error) {
  Gate *gate = request->state;
  const JobRecord *auxiliary = &gate->sides[gate->side]->auxiliary;
  if (auxiliary->request && !scheduler_add(auxiliary, error))
    return false;
  gate->side = (gate->side + 1) % SIDE_COUNT;
  return request_continue(request, gate->side ? gate_gather_evidence : await_auxiliary_jobs);
}

// Cancelling the head ends its gate. Of the base only the inputs matter, and they are held.
static bool provide_results(Request *request, Error *error) {
  Gate *gate = request->state;
  GateSide *side = gate->sides[gate->side];
  if ((!gate_side_catch_up(side, error) && gate->side == SIDE_HEAD) ||
      !gate_side_provide(side, gate->wanted, request->application, error))
    return fail_on_side(gate, gate->side, error);
  return request_continue(request, start_auxiliary_job);
}

static bool begin_providing(Request *request, UNUSED Error *error) {
  return request_offload(request, LANE_QUERY, provide_results);
}

bool gate_gather_evidence(Request *request, Error *error) {
  const Gate *gate = request->state;
  return wait_for_job(request, gate->sides[gate->side]->id, WAIT_FOREVER, begin_providing, error);
}
