#include "daemon/exec/offload.h"

#include <stdio.h>
#include <stdlib.h>

enum { DISK_PLACES = 8, QUERY_PLACES = 4 };

static uv_loop_t *event_loop;
static struct {
  unsigned free_places;
  Offload *first;
  Offload *last;
} lanes[LANE_COUNT];

bool offload_start(uv_loop_t *loop, unsigned task_places, Error *error) {
  event_loop = loop;
  lanes[LANE_DISK].free_places = DISK_PLACES;
  lanes[LANE_QUERY].free_places = QUERY_PLACES;
  lanes[LANE_TASK].free_places = task_places;
  lanes[LANE_PARCEL].free_places = PARCEL_PLACES;
  char threads[16];
  (void)snprintf(threads, sizeof threads, "%u",
                 DISK_PLACES + QUERY_PLACES + PARCEL_PLACES + task_places);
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
  lanes[item->lane].free_places++;
  start_next(item->lane);
  item->done(item->context);
}

static void start_next(Lane lane) {
  Offload *item = lanes[lane].first;
  if (!item || lanes[lane].free_places == 0)
    return;
  lanes[lane].first = item->next;
  lanes[lane].free_places--;
  // It fails only for a null callback.
  (void)uv_queue_work(event_loop, &item->request, on_work, on_done);
}

void offload(Offload *item, Lane lane, void (*work)(void *), void (*done)(void *), void *context) {
  *item = (Offload){.work = work, .done = done, .context = context, .lane = lane};
  item->request.data = item;
  if (lanes[lane].first)
    lanes[lane].last->next = item;
  else
    lanes[lane].first = item;
  lanes[lane].last = item;
  start_next(lane);
}
