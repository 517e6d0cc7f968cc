#include "daemon/cluster/ticket.h"

#include "analysis/base/clock.h"
#include "analysis/base/file.h"
#include "daemon/metrics.h"

#include <pthread.h>
#include <search.h>

enum { MOST_TIMES_PASSED = 16 };

static struct {
  pthread_mutex_t lock;
  const Options *options;
  void (*on_settled)(void);
  TicketList open;
  void *by_id; // The open ones, for tsearch.
  TicketList settled;
} tickets = {.lock = PTHREAD_MUTEX_INITIALIZER,
             .open = TAILQ_HEAD_INITIALIZER(tickets.open),
             .settled = TAILQ_HEAD_INITIALIZER(tickets.settled)};

METRIC(retries, METRIC_COUNTER, "irstatd_shard_retries_total",
       "Shards that a runner took after another had lost them or handed them back");

void tickets_start(const Options *options, void (*on_settled)(void)) {
  tickets.options = options;
  tickets.on_settled = on_settled;
}

bool tickets_lock(void) {
  return pthread_mutex_lock(&tickets.lock) == 0;
}

void tickets_unlock(UNUSED const bool *locked) {
  pthread_mutex_unlock(&tickets.lock);
}

static int compare_ids(const void *a, const void *b) {
  return memcmp(a, b, sizeof(TicketId));
}

bool ticket_open(Ticket *ticket, Error *error) {
  if (!tsearch(ticket, &tickets.by_id, compare_ids))
    return FAIL_MEMORY(error);
  TAILQ_INSERT_TAIL(&tickets.open, ticket, link);
  return true;
}

TicketList *tickets_open(void) {
  return &tickets.open;
}

Ticket *ticket_find(Text id) {
  TicketId key;
  Error malformed;
  Ticket **found =
      job_id_parse(id, &key, &malformed) ? tfind(&key, &tickets.by_id, compare_ids) : NULL;
  return found && !*(*found)->running->item.task.stop ? *found : NULL;
}

static void trade_messages(Ticket *a, Ticket *b) {
  Ticket **node_of_a = tfind(a, &tickets.by_id, compare_ids);
  Ticket **node_of_b = tfind(b, &tickets.by_id, compare_ids);
  TicketId id = a->id;
  uint64_t sequence = a->sequence;
  a->id = b->id;
  a->sequence = b->sequence;
  b->id = id;
  b->sequence = sequence;
  *node_of_a = b;
  *node_of_b = a;
}

Ticket *ticket_yield_to_small(Ticket *ticket) {
  if (ticket->small || ticket->attempts.count || ticket->times_passed == MOST_TIMES_PASSED)
    return ticket;
  Ticket *other = NULL;
  TAILQ_FOREACH(other, &tickets.open, link) {
    if (other->small && !other->attempts.count && !*other->running->item.task.stop) {
      ticket->times_passed++;
      trade_messages(ticket, other);
      return other;
    }
  }
  return ticket;
}

void ticket_settle(Ticket *ticket, TicketFate fate, const Error *cause) {
  ticket->fate = fate;
  if (cause)
    ticket->cause = *cause;
  tdelete(ticket, &tickets.by_id, compare_ids);
  TAILQ_REMOVE(&tickets.open, ticket, link);
  TAILQ_INSERT_TAIL(&tickets.settled, ticket, link);
  tickets.on_settled();
}

Ticket *tickets_take_settled(void) {
  Ticket *ticket = TAILQ_FIRST(&tickets.settled);
  if (ticket)
    TAILQ_REMOVE(&tickets.settled, ticket, link);
  return ticket;
}

// The limit is under a lease, so that a runner is silent by the time JetStream finds it so.
static bool is_at_work(const Attempt *attempt) {
  uint64_t silence_ms = milliseconds_since(attempt->heard_at);
  return attempt->state == ATTEMPT_RUNNING && silence_ms < tickets.options->shard_lease * 3 / 4;
}

bool ticket_is_in_hand(const Ticket *ticket) {
  for (size_t i = 0; i < ticket->attempts.count; i++)
    if (is_at_work(&ticket->attempts.items[i]))
      return true;
  return false;
}

uint64_t ticket_last_news(const Ticket *ticket) {
  uint64_t last = ticket->published_at;
  for (size_t i = 0; i < ticket->attempts.count; i++)
    last = larger(last, ticket->attempts.items[i].heard_at);
  return last;
}

bool ticket_give_up_if_due(Ticket *ticket) {
  size_t lost = 0;
  for (size_t i = 0; i < ticket->attempts.count; i++)
    lost += ticket->attempts.items[i].state != ATTEMPT_HANDED_BACK;
  if (lost < tickets.options->max_shard_tries || ticket_is_in_hand(ticket))
    return false;
  Error cause;
  error_set(&cause, ERROR_CRASHED,
            "%zu %s lost while at the shard that holds this input, the limit (--max-shard-tries)",
            lost, lost == 1 ? "runner was" : "runners were");
  ticket_settle(ticket, TICKET_GIVEN_UP, &cause);
  return true;
}

Attempt *attempt_begin(Ticket *ticket, const char *runner, uint64_t slot, int *rows, Error *error) {
  uint64_t now = clock_nanoseconds();
  Attempt attempt = {.slot = slot, .rows = *rows, .claimed_at = now, .heard_at = now};
  (void)snprintf(attempt.runner, sizeof attempt.runner, "%s", runner);
  if (!ARRAY_PUSH(&ticket->attempts, attempt, error))
    return NULL;
  file_take(rows);
  metric_add(&retries, ticket->attempts.count > 1);
  return &ticket->attempts.items[ticket->attempts.count - 1];
}

AttemptId attempt_id(const Ticket *ticket, const Attempt *attempt) {
  AttemptId id;
  (void)snprintf(id.text, sizeof id.text, "%s-%zu", ticket->id.text,
                 (size_t)(attempt - ticket->attempts.items));
  return id;
}

Attempt *attempt_hear_of(Text id, Ticket **ticket) {
  uint64_t number = 0;
  *ticket = ticket_find(text_slice(id, 0, JOB_ID_LENGTH));
  if (!*ticket || !text_to_unsigned(text_from(id, JOB_ID_LENGTH + 1), &number) ||
      number >= (*ticket)->attempts.count)
    return NULL;
  Attempt *attempt = &(*ticket)->attempts.items[number];
  attempt->heard_at = clock_nanoseconds();
  attempt->begun = true;
  return attempt->state == ATTEMPT_RUNNING ? attempt : NULL;
}
