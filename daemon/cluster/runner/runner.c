#include "daemon/cluster/runner/runner.h"

#include "daemon/cluster/runner/heartbeat.h"
#include "daemon/cluster/runner/tickets.h"
#include "daemon/exec/offload.h"
#include "daemon/store/record.h"

// After trouble of its own a worker rests, so that other runners get the shard.
enum { REST_MS = 5000, REST_STEP_MS = 100 };

static struct {
  const char *id;
  char host[UV_MAXHOSTNAMESIZE];
  Heartbeat heartbeat;
  Offload beating;
  Offload *shifts;
  _Atomic size_t working;
  atomic_bool stopping;
  void (*on_end)(void);
  Arena arena;
} runner;

const char *runner_id(void) {
  return runner.id;
}

static void work(void *slot) {
  for (natsMsg *ticket = NULL; (ticket = tickets_next(&runner.stopping));) {
    Error error;
    if (slot_run(slot, ticket, &error))
      continue;
    log_warning("cannot run a shard: %s", error.message);
    for (int rested = 0; rested < REST_MS && !runner.stopping; rested += REST_STEP_MS)
      uv_sleep(REST_STEP_MS);
  }
}

static void on_work_ended(UNUSED void *slot) {
  runner.working--;
}

static void beat(UNUSED void *context) {
  while (runner.working > 0 && !link_is_refused())
    heartbeat_beat(&runner.heartbeat);
}

static void on_beating_ended(UNUSED void *context) {
  runner.on_end();
}

// Process ids repeat between containers of one name, and between restarts.
static bool choose_id(Error *error) {
  JobId random;
  size_t size = sizeof runner.host;
  if (uv_os_gethostname(runner.host, &size) != 0)
    return FAIL(error, ERROR_INTERNAL, "cannot read the host's name");
  return job_id_generate(&random, error) &&
         (runner.id = arena_printf(&runner.arena, error, "%.40s-%s", runner.host,
                                   random.text + strlen(random.text) - 8));
}

bool runner_start(const Options *options, void (*on_end)(void), Error *error) {
  size_t count = options->workers;
  Slot *slots = ARENA_NEW(&runner.arena, Slot, count, error);
  runner.shifts = ARENA_NEW(&runner.arena, Offload, count, error);
  if (!slots || !runner.shifts || !choose_id(error) || !link_open(options, NULL, error))
    return false;
  for (unsigned i = 0; i < count; i++)
    slots[i] = (Slot){.options = options,
                      .runner = runner.id,
                      .stopping = &runner.stopping,
                      .number = i,
                      .lock = PTHREAD_MUTEX_INITIALIZER};
  runner.heartbeat =
      (Heartbeat){.runner = runner.id, .host = runner.host, .slots = slots, .slot_count = count};
  if (!heartbeat_open(&runner.heartbeat, error))
    return false;
  runner.on_end = on_end;
  runner.working = count;
  offload(&runner.beating, LANE_TASK, beat, on_beating_ended, NULL);
  for (size_t i = 0; i < count; i++)
    offload(&runner.shifts[i], LANE_TASK, work, on_work_ended, &slots[i]);
  return true;
}

void runner_stop(void) {
  runner.stopping = true;
  for (size_t i = 0; i < runner.heartbeat.slot_count; i++)
    runner.heartbeat.slots[i].stop = true;
}

bool runner_close(void) {
  bool refused = link_is_refused();
  heartbeat_close(&runner.heartbeat);
  tickets_close();
  link_close();
  arena_free(&runner.arena);
  return !refused;
}
