#include "daemon/cluster/shipping.h"

#include "analysis/base/file.h"
#include "daemon/jobs/messages.h"
#include "daemon/log.h"
#include "daemon/store/cache.h"

#include <fcntl.h>
#include <unistd.h>

// As task_ask, but it stops with the work item. The work item's progress is left as it is.
static json_t *ask_aside(const WorkItem *item, json_t *message, Error *error) {
  SCOPED(json_release) json_t *owned = message;
  Task task = {.message = owned, .stop = item->task.stop};
  return owned ? task_run(&task, item->options, error) : NULL;
}

static bool make_parcel(Ticket *ticket, const char *path, Error *error) {
  WorkItem *item = &ticket->running->item;
  json_t *message = message_pack(&item->job, item->plan, item->shard, path, item->options, error);
  SCOPED(json_release) json_t *packed = ask_aside(item, message, error);
  if (packed && json_integer_at(packed, "unanswered") == 0) {
    // Mapping it here only copies from the cache, which is less work than sending it.
    (void)unlink(path);
    ticket->fate = TICKET_NEEDLESS;
    return work_item_run(item, error);
  }
  if (!packed || !(ticket->task = message_map_parcel(&item->job, item->options, error)))
    return false;
  ticket->parcel_size = (uint64_t)json_integer_at(packed, "size");
  ticket->parcel = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
  return (ticket->parcel >= 0 && unlink(path) == 0) || FAIL_SYSTEM(error, "cannot take %s", path);
}

static bool pack(Ticket *ticket, Error *error) {
  WorkItem *item = &ticket->running->item;
  SCOPED(arena_free) Arena arena = {0};
  const char *shard = shard_path(item->job.id, item->plan, item->shard, &arena, error);
  if (!shard)
    return false;
  if (work_item_keeps_shard(item, shard)) {
    ticket->fate = TICKET_NEEDLESS;
    return true;
  }
  const char *parcel = arena_printf(&arena, error, "%s.parcel", shard);
  return parcel && job_id_generate(&ticket->id, error) && make_parcel(ticket, parcel, error);
}

void shipping_pack(void *context) {
  Ticket *ticket = context;
  if (!pack(ticket, &ticket->cause))
    ticket->fate = TICKET_FAILED;
}

// The cache is only a shortcut, so trouble here does not fail the work item.
static void cache_answers(const WorkItem *item) {
  Error error;
  json_t *message = message_remember(&item->job, item->plan, item->shard, &error);
  SCOPED(json_release) json_t *reply = ask_aside(item, message, &error);
  cache_note_growth((uint64_t)json_integer_at(reply, "cache_growth"));
  if (!reply && error.code != ERROR_CANCELLED)
    log_warning("job %s cannot cache shard %zu: %s", item->job.id.text, item->shard, error.message);
}

static bool keep_rows(const WorkItem *item, int rows, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  const char *path = shard_path(item->job.id, item->plan, item->shard, &arena, error);
  if (!path || !file_link(rows, path, error))
    return false;
  if (cache_keeps_answers(&item->job, item->options))
    cache_answers(item);
  return true;
}

static bool give_up(WorkItem *item, const Error *cause, Error *error) {
  log_warning("job %s gives up on shard %zu: %s", item->job.id.text, item->shard, cause->message);
  json_t *message = message_map_give_up(&item->job, item->plan, item->shard, cause, error);
  SCOPED(json_release)
  json_t *reply = work_item_run_task(item, message, error);
  return reply != NULL;
}

static bool carry_out(const Ticket *ticket, WorkItem *item, Error *error) {
  if (ticket->fate == TICKET_DELIVERED)
    return keep_rows(item, ticket->rows, error);
  if (ticket->fate == TICKET_GIVEN_UP)
    return give_up(item, &ticket->cause, error);
  if (ticket->fate == TICKET_FAILED)
    *error = ticket->cause;
  return ticket->fate == TICKET_NEEDLESS;
}

void shipping_receive(void *context) {
  Ticket *ticket = context;
  RunningItem *running = ticket->running;
  if (running)
    running->succeeded = carry_out(ticket, &running->item, &running->error);
  for (size_t i = 0; i < ticket->attempts.count; i++)
    file_close(&ticket->attempts.items[i].rows);
  array_free(&ticket->attempts);
  file_close(&ticket->rows);
  file_close(&ticket->parcel);
  json_release(&ticket->task);
}
