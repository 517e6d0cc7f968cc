#include "daemon/cluster/shipping.h"

#include "analysis/base/file.h"
#include "daemon/jobs/messages.h"
#include "daemon/log.h"
#include "daemon/store/cache.h"

#include <fcntl.h>
#include <unistd.h>

// As task_ask, but it stops with the turn. The turn's progress is left as it is.
static json_t *ask_aside(const Turn *turn, json_t *message, Error *error) {
  SCOPED(json_release) json_t *owned = message;
  Task task = {.message = owned, .stop = turn->task.stop};
  return owned ? task_run(&task, turn->options, error) : NULL;
}

static bool make_parcel(Ticket *ticket, const char *path, Error *error) {
  Turn *turn = &ticket->running->turn;
  json_t *message = message_pack(&turn->job, turn->plan, turn->shard, path, turn->options, error);
  SCOPED(json_release) json_t *packed = ask_aside(turn, message, error);
  if (packed && json_integer_at(packed, "unanswered") == 0) {
    // Mapping it here only copies from the cache, which is less work than sending it.
    (void)unlink(path);
    ticket->fate = TICKET_NEEDLESS;
    return turn_run(turn, error);
  }
  if (!packed || !(ticket->task = message_map_parcel(&turn->job, turn->options, error)))
    return false;
  ticket->parcel_size = (uint64_t)json_integer_at(packed, "size");
  ticket->parcel = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
  return (ticket->parcel >= 0 && unlink(path) == 0) || FAIL_SYSTEM(error, "cannot take %s", path);
}

static bool pack(Ticket *ticket, Error *error) {
  Turn *turn = &ticket->running->turn;
  SCOPED(arena_free) Arena arena = {0};
  const char *shard = shard_path(turn->job.id, turn->plan, turn->shard, &arena, error);
  if (!shard)
    return false;
  if (turn_keeps_shard(turn, shard)) {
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

// The cache is only a shortcut, so trouble here does not fail the turn.
static void cache_answers(const Turn *turn) {
  Error error;
  json_t *message = message_remember(&turn->job, turn->plan, turn->shard, &error);
  SCOPED(json_release) json_t *reply = ask_aside(turn, message, &error);
  cache_note_growth((uint64_t)json_integer_at(reply, "cache_growth"));
  if (!reply && error.code != ERROR_CANCELLED)
    log_warning("job %s cannot cache shard %zu: %s", turn->job.id.text, turn->shard, error.message);
}

static bool keep_rows(const Turn *turn, int rows, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  const char *path = shard_path(turn->job.id, turn->plan, turn->shard, &arena, error);
  if (!path || !file_link(rows, path, error))
    return false;
  if (cache_keeps_answers(&turn->job, turn->options))
    cache_answers(turn);
  return true;
}

static bool give_up(Turn *turn, const Error *cause, Error *error) {
  log_warning("job %s gives up on shard %zu: %s", turn->job.id.text, turn->shard, cause->message);
  json_t *message = message_map_give_up(&turn->job, turn->plan, turn->shard, cause, error);
  SCOPED(json_release)
  json_t *reply = turn_run_task(turn, message, error);
  return reply != NULL;
}

static bool carry_out(const Ticket *ticket, Turn *turn, Error *error) {
  if (ticket->fate == TICKET_DELIVERED)
    return keep_rows(turn, ticket->rows, error);
  if (ticket->fate == TICKET_GIVEN_UP)
    return give_up(turn, &ticket->cause, error);
  if (ticket->fate == TICKET_FAILED)
    *error = ticket->cause;
  return ticket->fate == TICKET_NEEDLESS;
}

void shipping_receive(void *context) {
  Ticket *ticket = context;
  RunningTurn *running = ticket->running;
  if (running)
    running->succeeded = carry_out(ticket, &running->turn, &running->error);
  for (size_t i = 0; i < ticket->attempts.count; i++)
    file_close(&ticket->attempts.items[i].rows);
  array_free(&ticket->attempts);
  file_close(&ticket->rows);
  file_close(&ticket->parcel);
  json_release(&ticket->task);
}
