// The states of a gate, in the order in which it goes through them.
//
// Each side has an auxiliary job, which no search finds. It holds links to the files of the job
// that the REF named, so deletion and retention need not know of gates. It runs only if the named
// job's results do not serve. The state is not stored: after a restart a gate begins at the first
// again, and finds its jobs as far as they had come.
#include "daemon/gate/gate.h"

#include "analysis/base/clock.h"
#include "daemon/exec/offload.h"
#include "daemon/exec/task.h"
#include "daemon/gate/needs.h"
#include "daemon/jobs/admission.h"
#include "daemon/jobs/catalogue.h"
#include "daemon/jobs/messages.h"
#include "daemon/jobs/scheduler.h"
#include "daemon/log.h"
#include "daemon/store/records.h"

#include <stdlib.h>

enum { STATUS_OF_BAD_INPUT = 422 };

typedef enum {
  STATE_WAIT_FOR_BASE,
  STATE_CHOOSE_BASE_RESULTS,
  STATE_RUN_BASE,
  STATE_WAIT_FOR_HEAD,
  STATE_CHOOSE_HEAD_RESULTS,
  STATE_RUN_HEAD,
  STATE_WAIT_FOR_BASE_RESULTS,
  STATE_WAIT_FOR_HEAD_RESULTS,
  STATE_JUDGE,
  STATE_STOP_BASE, // A failure in any state above leads here.
  STATE_STOP_HEAD,
  STATE_COMMIT,
  STATE_REPLY,
  STATE_REMOVE_FILES,
  STATE_COUNT
} State;

typedef struct {
  JobRecord named;     // The job that the REF named. Only the id is set if it could not be read.
  JobRecord auxiliary; // It has an outcome once its results are there, whoever made them.
  bool holds_results;  // The auxiliary job's file of results is a link to the named job's.
} Side;

struct Gate {
  JobWatch watch; // First, so that the watch is the gate.
  State state;
  GateRecord record;
  Side sides[GATE_SIDE_COUNT];
  json_t *report;
  Error failure;
  GateClient *client; // NULL if none is waiting.
  Offload pool_entry;
};

static struct {
  const Options *options;
  size_t count; // Of those that have started.
  atomic_bool stopping;
} gates;

static const char *const side_names[GATE_SIDE_COUNT] = {"base", "head"};

static bool fail_on_side(const Gate *gate, const Side *side, Error *error) {
  return FAIL_WITHIN(error, "%s (job %s)", side_names[side - gate->sides], side->named.id.text);
}

// Results that have just been deleted are no loss, since they can be made again.
static void hold_results(Side *side) {
  Error absence;
  side->holds_results = side->named.outcome &&
                        store_link(side->named.id, side->auxiliary.id, FOLDER_RESULTS, &absence);
}

// Whether the job got as far as its inputs allow. A fault of the build is left to the verdict, but
// any other, such as a changed corpus, is an error.
static bool check_ran_its_course(const JobRecord *job, Error *error) {
  if (!job->outcome)
    return FAIL(error, ERROR_UNAVAILABLE, "the job has not ended");
  if (job->outcome->error)
    json_to_error(job->outcome->error, error);
  return !job->outcome->error || error_code_status(error->code) == STATUS_OF_BAD_INPUT;
}

static bool is_limit(const json_t *cause) {
  ErrorCode code = error_code_named(json_string_at(cause, "code"));
  return code == ERROR_TIME_LIMIT || code == ERROR_MEMORY_LIMIT;
}

static bool met_a_limit(const JobOutcome *outcome) {
  bool met = is_limit(outcome->error);
  for (size_t i = 0; i < outcome->result_count; i++) {
    met |= is_limit(outcome->results[i].error);
    JSON_EACH(failure, outcome->results[i].failures) {
      met |= is_limit(failure);
    }
  }
  return met;
}

static bool named_results_serve(const Side *side) {
  const JobRecord *job = &side->named;
  Error cause;
  // The limits may have been raised since a job that is older than the gate met them.
  return check_ran_its_course(job, &cause) && (side->holds_results || job->outcome->error) &&
         strcmp(job->outcome->made_by, catalogue_maker()) == 0 &&
         needs_are_met(side->auxiliary.request, job->request) &&
         !(job->finished_at < side->auxiliary.created_at && met_a_limit(job->outcome));
}

// Reads the named job again, now that it has ended.
static bool catch_up(Side *side, Error *error) {
  SCOPED(record_free) JobRecord now = {0};
  if (!records_get(side->named.id, &now, error))
    return false;
  if (now.state == JOB_CANCELLED)
    return FAIL(error, ERROR_CANCELLED, "job %s was cancelled", now.id.text);
  record_free(&side->named);
  side->named = record_copy(&now);
  hold_results(side);
  // Only now is it known how the job saw its corpus.
  return admission_request_again(&now, *side->auxiliary.request, &side->auxiliary, error);
}

// The work of the states. `side` is the one that the table below gives.

static bool wait_for_named(Gate *gate, Side *side, UNUSED Error *error) {
  scheduler_watch(side->named.id, &gate->watch);
  return true;
}

// Cancelling the head ends its gate. Of the base only the inputs matter, and they are held.
static bool choose_results(Gate *gate, Side *side, Error *error) {
  if (side->auxiliary.outcome)
    return true;
  if (!side->named.outcome && !catch_up(side, error) &&
      (side == &gate->sides[GATE_HEAD] || !side->auxiliary.request))
    return fail_on_side(gate, side, error);
  if (named_results_serve(side)) {
    side->auxiliary.outcome = job_outcome_share(side->named.outcome);
    return true;
  }
  // The job must not write its results through the link.
  store_remove(side->auxiliary.id, FOLDER_RESULTS);
  return admission_check_disk(gates.options, error) || fail_on_side(gate, side, error);
}

static bool run_auxiliary(UNUSED Gate *gate, Side *side, Error *error) {
  return side->auxiliary.outcome || scheduler_add(&side->auxiliary, error);
}

static bool wait_for_auxiliary(Gate *gate, Side *side, UNUSED Error *error) {
  scheduler_watch(side->auxiliary.id, &gate->watch);
  return true;
}

static bool read_outcome(Side *side, Error *error) {
  JobRecord *job = &side->auxiliary;
  if (!job->outcome) {
    record_free(job);
    if (!records_get(job->id, job, error))
      return false;
  }
  return check_ran_its_course(job, error);
}

// After a restart, a job that has been deleted meanwhile has left no labels.
static json_t *labels_of(const Side *side) {
  return side->named.request ? json_deep_copy(side->named.request->labels) : json_object();
}

static bool judge(Gate *gate, UNUSED Side *none, Error *error) {
  Side *sides = gate->sides;
  for (Side *side = sides; side < sides + GATE_SIDE_COUNT; side++)
    if (!read_outcome(side, error))
      return fail_on_side(gate, side, error);
  SCOPED(arena_free) Arena arena = {0};
  SCOPED(json_release)
  json_t *message = message_judge(gate->record.rules, &sides[GATE_BASE].auxiliary,
                                  &sides[GATE_HEAD].auxiliary, gates.options, &arena, error);
  Task task = {.message = message, .stop = &gates.stopping};
  return message && (gate->report = task_run(&task, gates.options, error)) &&
         json_put(gate->report, "base", json_string(gate->record.base.text), error) &&
         json_put(gate->report, "head", json_string(gate->record.head.text), error) &&
         json_put(gate->report, "labels",
                  json_pack("{s:o, s:o}", "base", labels_of(&sides[GATE_BASE]), "head",
                            labels_of(&sides[GATE_HEAD])),
                  error);
}

static bool stop_auxiliary(Gate *gate, Side *side, UNUSED Error *error) {
  if (scheduler_watch(side->auxiliary.id, &gate->watch))
    scheduler_cancel(side->auxiliary.id);
  return true;
}

// A gate that failed gives no verdict. One whose commit fails stays stored for the next start.
static bool commit(Gate *gate, UNUSED Side *none, Error *error) {
  const char *verdict = NULL;
  if (gate->failure.code == ERROR_NONE &&
      json_read(gate->report, &gate->failure, "{s:s}", "verdict", &verdict))
    log_info("the gate of job %s has the verdict %s", gate->record.head.text, verdict);
  else
    log_info("the gate of job %s could not run: %s", gate->record.head.text, gate->failure.message);
  if (records_end_gate(&gate->record, verdict, error))
    return true;
  log_error("cannot record the end of the gate of job %s: %s", gate->record.head.text,
            error->message);
  for (Side *side = gate->sides; side < gate->sides + GATE_SIDE_COUNT; side++)
    side->auxiliary.id = (JobId){0}; // Its files must stay too.
  return false;
}

static bool reply_to_client(Gate *gate, UNUSED Side *none, UNUSED Error *error) {
  GateClient *client = gate->client;
  gate->client = NULL;
  if (!client)
    return true;
  client->gate = NULL;
  client->error = gate->failure;
  client->report = gate->failure.code == ERROR_NONE ? json_incref(gate->report) : NULL;
  client->ended(client);
  return true;
}

static void drop_side(Side *side) {
  if (*side->auxiliary.id.text)
    store_remove_all(side->auxiliary.id);
  record_free(&side->named);
  record_free(&side->auxiliary);
}

static bool remove_files(Gate *gate, UNUSED Side *none, UNUSED Error *error) {
  drop_side(&gate->sides[GATE_BASE]);
  drop_side(&gate->sides[GATE_HEAD]);
  return true;
}

static const struct {
  bool (*work)(Gate *gate, Side *side, Error *error);
  enum { ON_LOOP, ON_POOL } thread;
  GateSideName side;
} states[STATE_COUNT] = {
    [STATE_WAIT_FOR_BASE] = {wait_for_named, ON_LOOP, GATE_BASE},
    [STATE_CHOOSE_BASE_RESULTS] = {choose_results, ON_POOL, GATE_BASE},
    [STATE_RUN_BASE] = {run_auxiliary, ON_LOOP, GATE_BASE},
    [STATE_WAIT_FOR_HEAD] = {wait_for_named, ON_LOOP, GATE_HEAD},
    [STATE_CHOOSE_HEAD_RESULTS] = {choose_results, ON_POOL, GATE_HEAD},
    [STATE_RUN_HEAD] = {run_auxiliary, ON_LOOP, GATE_HEAD},
    [STATE_WAIT_FOR_BASE_RESULTS] = {wait_for_auxiliary, ON_LOOP, GATE_BASE},
    [STATE_WAIT_FOR_HEAD_RESULTS] = {wait_for_auxiliary, ON_LOOP, GATE_HEAD},
    [STATE_JUDGE] = {judge, .thread = ON_POOL},
    [STATE_STOP_BASE] = {stop_auxiliary, ON_LOOP, GATE_BASE},
    [STATE_STOP_HEAD] = {stop_auxiliary, ON_LOOP, GATE_HEAD},
    [STATE_COMMIT] = {commit, .thread = ON_POOL},
    [STATE_REPLY] = {reply_to_client, .thread = ON_LOOP},
    [STATE_REMOVE_FILES] = {remove_files, .thread = ON_POOL},
};

// Does the work of the gate's state, and moves it to the next.
static void run_state(void *context) {
  Gate *gate = context;
  State state = gate->state++;
  Error error;
  if (states[state].work(gate, &gate->sides[states[state].side], &error))
    return;
  if (gate->failure.code == ERROR_NONE)
    gate->failure = error;
  if (state < STATE_STOP_BASE)
    gate->state = STATE_STOP_BASE;
}

static void gate_free(Gate *gate) {
  for (Side *side = gate->sides; side < gate->sides + GATE_SIDE_COUNT; side++) {
    record_free(&side->named);
    record_free(&side->auxiliary);
  }
  json_release(&gate->record.rules);
  json_release(&gate->report);
  free(gate);
}

// Runs the states until one has to wait for a job or for the pool, which then calls this again.
static void advance(void *context) {
  Gate *gate = context;
  while (!gates.stopping && gate->state < STATE_COUNT) {
    if (states[gate->state].thread == ON_POOL) {
      offload(&gate->pool_entry, LANE_GATE, run_state, advance, gate);
      return;
    }
    run_state(gate);
    if (gate->watch.linked)
      return;
  }
  if (gate->state < STATE_REPLY)
    error_set(&gate->failure, ERROR_UNAVAILABLE, "the daemon is stopping");
  reply_to_client(gate, NULL, NULL);
  gates.count--;
  gate_free(gate);
}

static void on_job_ended(JobWatch *watch) {
  advance(watch);
}

static void start_at(Gate *gate, State state) {
  gate->state = state;
  gate->watch.ended = on_job_ended;
  gates.count++;
  advance(gate);
}

void gate_start(Gate *gate) {
  gate->client->started = true;
  start_at(gate, STATE_WAIT_FOR_BASE);
}

bool gate_new(GateClient *client, Error *error) {
  if (!(client->gate = calloc(1, sizeof(Gate))))
    return FAIL_MEMORY(error);
  client->gate->client = client;
  return true;
}

void gate_client_free(GateClient *client) {
  json_release(&client->report);
  if (client->gate)
    client->gate->client = NULL;
  if (client->gate && !client->started)
    start_at(client->gate, STATE_REMOVE_FILES);
}

bool gate_hold(Gate *gate, GateSideName name, const JobRecord *job, Error *error) {
  Side *side = &gate->sides[name];
  drop_side(side);
  *side = (Side){record_copy(job),
                 .auxiliary = {.created_at = wall_clock_milliseconds(), .auxiliary = true}};
  if (!job_id_generate(&side->auxiliary.id, error))
    return false;
  hold_results(side);
  return admission_share_upload(job, side->auxiliary.id, error);
}

const char *gate_held_id(const Gate *gate, GateSideName side) {
  return gate->sides[side].named.request ? gate->sides[side].named.id.text : NULL;
}

bool gate_store(Gate *gate, json_t *rules, JobRequest *needs, bool head_is_new, Error *error) {
  Side *base = &gate->sides[GATE_BASE];
  Side *head = &gate->sides[GATE_HEAD];
  gate->record = (GateRecord){base->named.id, head->named.id, base->auxiliary.id,
                              head->auxiliary.id, json_incref(rules)};
  const JobRecord *jobs[] = {&base->auxiliary, &head->auxiliary, head_is_new ? &head->named : NULL,
                             NULL};
  return (admission_check_arguments(&(JobRecord){.request = needs}, gates.options, error) ||
          FAIL_WITHIN(error, "the rules")) &&
         admission_request_again(&base->named, *needs, &base->auxiliary, error) &&
         admission_request_again(&head->named, *needs, &head->auxiliary, error) &&
         records_insert_gate(&gate->record, jobs, error);
}

// A link to the named job's results was not synced, so it is made again if it is needed.
static bool resume_side(Side *side, JobId named, JobId auxiliary, Error *error) {
  side->named.id = named;
  bool is_read = records_get(auxiliary, &side->auxiliary, error);
  side->auxiliary.id = auxiliary;
  if (!side->auxiliary.outcome)
    store_remove(auxiliary, FOLDER_RESULTS);
  return is_read;
}

static bool resume(GateRecord record, Error *error) {
  Gate *gate = calloc(1, sizeof *gate);
  if (!gate)
    return FAIL_MEMORY(error);
  gate->record = record;
  json_incref(record.rules);
  bool is_whole =
      resume_side(&gate->sides[GATE_BASE], record.base, record.base_auxiliary, &gate->failure) &&
      resume_side(&gate->sides[GATE_HEAD], record.head, record.head_auxiliary, &gate->failure);
  start_at(gate, is_whole ? STATE_WAIT_FOR_BASE : STATE_COMMIT);
  return true;
}

bool gates_start(const Options *options, Error *error) {
  gates.options = options;
  SCOPED(arena_free) Arena arena = {0};
  SCOPED(array_free) GateRecords stored = {0};
  if (!records_list_gates(&stored, &arena, error))
    return false;
  for (size_t i = 0; i < stored.count; i++)
    if (!resume(stored.items[i], error))
      return false;
  return true;
}

void gates_stop(void) {
  gates.stopping = true;
}

bool gates_check_room(Error *error) {
  return gates.count < gates.options->max_queued ||
         FAIL(error, ERROR_QUEUE_FULL, "%zu gates are under way, the limit (--max-queued)",
              gates.count);
}
