#include "handlers/support.h"

#include "daemon/jobs/scheduler.h"

void *state_new(Request *request, size_t size, void (*release)(void *), Error *error) {
  request->state = arena_allocate(&request->arena, 1, size, error);
  if (request->state && release && !arena_adopt(&request->arena, request->state, release, error))
    request->state = NULL;
  return request->state;
}

bool fail_unknown_parameter(Text name, const char *const *names, Error *error) {
  Nearest nearest = {.wanted = name};
  for (; *names; names++)
    nearest_offer(&nearest, *names);
  return FAIL(error, ERROR_UNKNOWN_PARAMETER, "there is no parameter '%.*s'; the nearest is '%s'",
              TEXT_ARGS(name), nearest.best);
}

bool query_allow_only(const Request *request, const char *const *names, Error *error) {
  for (size_t i = 0; i < request->query.count; i++)
    if (!text_is_among(request->query.items[i].name, names))
      return fail_unknown_parameter(request->query.items[i].name, names, error);
  return true;
}

bool query_allow_none(const Request *request, Error *error) {
  return request->query.count == 0 ||
         FAIL(error, ERROR_UNKNOWN_PARAMETER, "there is no parameter '%.*s'; this route has none",
              TEXT_ARGS(request->query.items[0].name));
}

bool captured_job_id(const Request *request, JobId *id, Error *error) {
  return job_id_parse(request_capture(request, "id"), id, error);
}

bool reply_job_location(Request *request, JobId id, Error *error) {
  const char *location = arena_printf(&request->arena, error, "/v1/jobs/%s", id.text);
  return location && reply_header(request, "Location", location, error);
}

typedef struct {
  JobWatch watch; // First, so that the watch is the waiter.
  WaitList list;
} Waiter;

static void wake(JobWatch *watch) {
  wait_list_wake(&((Waiter *)watch)->list);
}

static void unwatch(void *waiter) {
  scheduler_unwatch(waiter);
}

bool wait_for_job(Request *request, JobId id, uint64_t timeout_ms, Step *next, Error *error) {
  Waiter *waiter = ARENA_NEW(&request->arena, Waiter, 1, error);
  if (!waiter || !arena_adopt(&request->arena, waiter, unwatch, error))
    return false;
  waiter->watch.ended = wake;
  return scheduler_watch(id, &waiter->watch)
             ? request_wait(request, &waiter->list, timeout_ms, next)
             : request_continue(request, next);
}
