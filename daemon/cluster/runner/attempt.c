#include "daemon/cluster/runner/attempt.h"

#include "daemon/cluster/runner/ask.h"
#include "daemon/store/cache.h"
#include "daemon/store/files.h"

#include <unistd.h>

enum { LONGEST_ID = 64 };

static void set_ticket(Attempt *attempt, natsMsg *ticket) {
  pthread_mutex_lock(&attempt->lock);
  attempt->ticket = ticket;
  attempt->id = (LinkName){0};
  attempt->task.succeeded = attempt->task.failed = attempt->task.cached = 0;
  attempt->stale = attempt->stop = false;
  // Read last, so that a stop which comes meanwhile is not undone.
  if (*attempt->stopping)
    attempt->stop = true;
  pthread_mutex_unlock(&attempt->lock);
}

static bool set_id(Attempt *attempt, const char *id, Error *error) {
  if (!*id || strlen(id) > LONGEST_ID)
    return FAIL(error, ERROR_INTERNAL, "the coordinator's answer to a claim names no attempt");
  pthread_mutex_lock(&attempt->lock);
  memcpy(attempt->id.text, id, strlen(id) + 1);
  pthread_mutex_unlock(&attempt->lock);
  return true;
}

static json_t *progress_of(const Attempt *attempt, Error *error) {
  const Task *task = &attempt->task;
  return json_build(error, "{s:s, s:I, s:I, s:I}", "attempt", attempt->id.text, "succeeded",
                    (json_int_t)task->succeeded, "failed", (json_int_t)task->failed, "cached",
                    (json_int_t)task->cached);
}

static json_t *claim(Attempt *attempt, Error *error) {
  SCOPED(json_release) json_t *ticket = link_decode(attempt->ticket, error);
  jsMsgMetaData *delivery = NULL;
  if (!ticket ||
      !link_check(natsMsg_GetMetaData(&delivery, attempt->ticket), "read a ticket", error)) {
    attempt->stale = true; // No other runner of this version could read it either.
    return NULL;
  }
  json_t *request =
      json_build(error, "{s:s, s:s, s:I}", "ticket", json_string_at(ticket, "ticket"), "runner",
                 attempt->runner, "delivery", (json_int_t)delivery->NumDelivered);
  jsMsgMetaData_Destroy(delivery);
  return ask(attempt, "claim", request, error);
}

typedef struct {
  const char *parcel;
  const char *rows;
  Arena arena;
} Scratch;

static void scratch_free(Scratch *scratch) {
  if (scratch->rows) {
    unlink(scratch->parcel);
    unlink(scratch->rows);
  }
  arena_free(&scratch->arena);
}

static bool scratch_name(Scratch *scratch, unsigned number, Error *error) {
  const char *folder = store_scratch_directory();
  return (scratch->parcel = arena_printf(&scratch->arena, error, "%s/%u.parcel", folder, number)) &&
         (scratch->rows = arena_printf(&scratch->arena, error, "%s/%u.rows", folder, number));
}

// Every path that the task names besides the corpus files is the runner's own.
static bool localize(json_t *task, const Scratch *scratch, const Options *options, Error *error) {
  SCOPED(json_release) json_t *roots = json_array();
  for (size_t i = 0; i < options->corpus_roots.count; i++)
    if (!json_push(roots, json_bytes(text_of(options->corpus_roots.items[i])), error))
      return false;
  bool cached = options->max_cache > 0 && json_is_true(json_object_get(task, "cache"));
  return json_put(task, "corpus_roots", json_incref(roots), error) &&
         json_put(task, "parcel", json_bytes(text_of(scratch->parcel)), error) &&
         json_put(task, "output", json_bytes(text_of(scratch->rows)), error) &&
         json_put(task, "cache",
                  cached ? json_bytes(text_of(store_cache_directory())) : json_null(), error);
}

static bool map(Attempt *attempt, const json_t *order, const Scratch *scratch, Error *error) {
  Options limits = {.time_limit = (uint64_t)json_integer_at(order, "time_limit"),
                    .memory_limit = (uint64_t)json_integer_at(order, "memory_limit")};
  attempt->task.message = json_object_get(order, "task");
  attempt->task.stop = &attempt->stop;
  if (!localize(attempt->task.message, scratch, attempt->options, error))
    return false;
  SCOPED(json_release) json_t *reply = task_run(&attempt->task, &limits, error);
  cache_note_growth((uint64_t)json_integer_at(reply, "cache_growth"));
  return reply != NULL;
}

// Takes over `outcome`.
static bool report(Attempt *attempt, json_t *outcome, Error *error) {
  SCOPED(json_release) json_t *answer = ask(attempt, "done", outcome, error);
  return answer != NULL;
}

static bool deliver(Attempt *attempt, const char *rows, Error *error) {
  uint64_t size = 0;
  if (!ask_to_take_rows(attempt, rows, &size, error))
    return false;
  SCOPED(json_release) json_t *outcome = progress_of(attempt, error);
  return outcome && json_put(outcome, "size", json_integer((json_int_t)size), error) &&
         report(attempt, json_incref(outcome), error);
}

// The job's owner reads this, and needs to know which machine to look at.
static bool report_failure(Attempt *attempt, Error *error) {
  FAIL_WITHIN(error, "runner %s", attempt->runner);
  log_warning("a shard failed: %s", error->message);
  return report(
      attempt,
      json_build(error, "{s:s, s:o}", "attempt", attempt->id.text, "error", json_of_error(error)),
      error);
}

// True once the coordinator has the shard's rows or its failure.
static bool settle(Attempt *attempt, Error *error) {
  SCOPED(json_release) json_t *order = claim(attempt, error);
  SCOPED(scratch_free) Scratch scratch = {0};
  if (!order || !set_id(attempt, json_string_at(order, "attempt"), error) ||
      !scratch_name(&scratch, attempt->number, error))
    return false;
  log_debug("running the shard of attempt %s", attempt->id.text);
  uint64_t parcel_size = (uint64_t)json_integer_at(order, "parcel_size");
  if (ask_for_parcel(attempt, scratch.parcel, parcel_size, error) &&
      map(attempt, order, &scratch, error) && deliver(attempt, scratch.rows, error))
    return true;
  bool another_may_succeed = error->code == ERROR_CANCELLED || error->code == ERROR_DISK_FULL;
  return !another_may_succeed && report_failure(attempt, error);
}

// If the coordinator does not hear of it, the only harm is that the try counts as lost.
static void leave(Attempt *attempt) {
  Error unheard;
  attempt->stop = true;
  json_decref(
      ask(attempt, "leave", json_build(&unheard, "{s:s}", "attempt", attempt->id.text), &unheard));
}

bool attempt_run(Attempt *attempt, natsMsg *ticket, Error *error) {
  SCOPED(link_release) natsMsg *owned = ticket;
  set_ticket(attempt, owned);
  bool settled = settle(attempt, error);
  bool spent = settled || attempt->stale;
  if (!spent && *attempt->id.text)
    leave(attempt);
  set_ticket(attempt, NULL);
  // If either is lost, the lease runs out and the ticket is delivered again.
  (void)(spent ? natsMsg_Ack(owned, NULL) : natsMsg_Nak(owned, NULL));
  return settled || error->code == ERROR_CANCELLED;
}

static bool send_progress(const Attempt *attempt, const char *inbox, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  const char *reply =
      arena_printf(&arena, error, "%s.%u.%s", inbox, attempt->number, attempt->id.text);
  return reply && link_publish_request(link_subject("progress").text, reply,
                                       progress_of(attempt, error), error);
}

bool attempt_beat(Attempt *attempt, const char *inbox) {
  pthread_mutex_lock(&attempt->lock);
  bool busy = attempt->ticket != NULL;
  Error error;
  if (busy && (!link_check(natsMsg_InProgress(attempt->ticket, NULL), "renew a lease", &error) ||
               (*attempt->id.text && !send_progress(attempt, inbox, &error))))
    log_debug("%s", error.message);
  pthread_mutex_unlock(&attempt->lock);
  return busy;
}

void attempt_drop(Attempt *attempt, Text id) {
  pthread_mutex_lock(&attempt->lock);
  if (text_is(id, attempt->id.text))
    attempt->stop = attempt->stale = true;
  pthread_mutex_unlock(&attempt->lock);
}
