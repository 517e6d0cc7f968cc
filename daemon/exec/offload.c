#include "daemon/exec/offload.h"

#include <stdio.h>
#include <stdlib.h>

enum { DISK_SLOTS = 8, QUERY_SLOTS = 4, GATE_SLOTS = 4 };

static uv_loop_t *event_loop;
static struct {
  unsigned free_slots;
  TAILQ_HEAD(, Offload) waiting;
} lanes[LANE_COUNT];

bool offload_start(uv_loop_t *loop, unsigned task_slots, uint64_t workers, Error *error) {
  event_loop = loop;
  for (Lane lane = 0; lane < LANE_COUNT; lane++)
    TAILQ_INIT(&lanes[lane].waiting);
  lanes[LANE_DISK].free_slots = DISK_SLOTS;
  lanes[LANE_QUERY].free_slots = QUERY_SLOTS;
  lanes[LANE_GATE].free_slots = GATE_SLOTS;
  lanes[LANE_DERIVE].free_slots = derive_slots(workers);
  lanes[LANE_TASK].free_slots = task_slots;
  lanes[LANE_CLUSTER].free_slots = CLUSTER_SLOTS;
  char threads[16];
  (void)snprintf(threads, sizeof threads, "%u",
                 DISK_SLOTS + QUERY_SLOTS + GATE_SLOTS + CLUSTER_SLOTS + task_slots +
                     derive_slots(workers));
  return setenv("UV_THREADPOOL_SIZE", threads, 1) == 0 ||
         FAIL_SYSTEM(error, "cannot size the thread pool");
}

static void start_next(Lane lane);

static void on_work(uv_work_t *request) {
  Offload *item = request->data;
  item->work(item->context);
}

static void on_done(uv_work_t *request, UNUSED int status) {
  Offload *item = request->data;
  lanes[item->lane].free_slots++;
  start_next(item->lane);
  item->done(item->context);
}

static void start_next(Lane lane) {
  Offload *item = TAILQ_FIRST(&lanes[lane].waiting);
  if (!item || lanes[lane].free_slots == 0)
    return;
  TAILQ_REMOVE(&lanes[lane].waiting, item, link);
  item->is_waiting = false;
  lanes[lane].free_slots--;
  // It fails only for a null callback.
  (void)uv_queue_work(event_loop, &item->request, on_work, on_done);
}

void offload(Offload *item, Lane lane, void (*work)(void *), void (*done)(void *), void *context) {
  *item =
      (Offload){.work = work, .done = done, .context = context, .lane = lane, .is_waiting = true};
  item->request.data = item;
  TAILQ_INSERT_TAIL(&lanes[lane].waiting, item, link);
  start_next(lane);
}

void offload_hurry(Offload *item) {
  if (!item->is_waiting)
    return;
  TAILQ_REMOVE(&lanes[item->lane].waiting, item, link);
  offload(item, LANE_DISK, item->work, item->done, item->context);
}
