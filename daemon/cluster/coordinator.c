#include "daemon/cluster/coordinator.h"

#include "daemon/cluster/link.h"
#include "daemon/cluster/roster.h"
#include "daemon/cluster/shipping.h"
#include "daemon/cluster/switchboard.h"
#include "daemon/cluster/ticket_feed.h"
#include "daemon/metrics.h"

#include <stdlib.h>

enum { TICK_MS = 100, FEWEST_SPARE_TICKETS = 2 };

static const Error cancelled = {ERROR_CANCELLED, "the job was cancelled"};

static struct {
  const Options *options;
  uv_timer_t tick;
  uv_async_t settled;
  bool running;
  size_t tickets;       // From the start of packing to the end of the work item.
  RosterTotals runners; // As of the last tick.
} coordinator;

METRIC(out, METRIC_GAUGE, "irstatd_shards_out", "Shards that are with runners or waiting for one");
METRIC(returned, METRIC_COUNTER, "irstatd_runner_shards_total", "Shards that runners have ended",
       "outcome", {"done", "given_up", "failed"});

static uint64_t workers(void) {
  return ticket_feed_obstacle() ? 0 : coordinator.runners.workers;
}

// A few more than the workers, so that each finds its next shard packed. Any more would only take
// the choice of the next job from the scheduler. With no workers anywhere, the spare ones let a job
// get through the shards that it has already.
static uint64_t window(void) {
  return workers() + workers() / 4 + FEWEST_SPARE_TICKETS;
}

// As on one machine, one more place is kept for small jobs.
static bool is_full(void) {
  return coordinator.tickets > window() || (workers() == 0 && coordinator.options->workers > 0);
}

static bool takes(const ActiveJob *job) {
  return job->phase == PHASE_MAP &&
         (coordinator.tickets < window() || (job->item_count == 0 && job_is_small(job)));
}

static const char *waiting_for(void) {
  const char *obstacle = ticket_feed_obstacle();
  if (obstacle)
    return obstacle;
  return coordinator.runners.incompatible
             ? "a runner with the coordinator's release, LLVM and analyses; those alive have others"
             : "a runner; none is alive";
}

static void count_tickets(int change) {
  coordinator.tickets += (size_t)change;
  metric_set(&out, (int64_t)coordinator.tickets);
}

static void on_received(void *context) {
  Ticket *ticket = context;
  RunningItem *running = ticket->running;
  if (ticket->fate != TICKET_NEEDLESS && ticket->cause.code != ERROR_CANCELLED)
    metric_add_to(&returned, ticket->fate - TICKET_DELIVERED, 1);
  free(ticket);
  count_tickets(-1);
  if (running)
    running->ended(running);
}

static void receive(Ticket *ticket) {
  offload(&ticket->item, LANE_PARCEL, shipping_receive, on_received, ticket);
}

static void receive_settled(UNUSED uv_async_t *handle) {
  TICKETS_LOCKED;
  for (Ticket *ticket = NULL; (ticket = tickets_take_settled());)
    receive(ticket);
}

static void on_settled(void) {
  uv_async_send(&coordinator.settled);
}

static bool offer(Ticket *ticket) {
  if (!coordinator.running)
    return error_check(&cancelled, &ticket->cause);
  TICKETS_LOCKED;
  return ticket_open(ticket, &ticket->cause);
}

static void on_packed(void *context) {
  Ticket *ticket = context;
  if (ticket->fate != TICKET_UNSETTLED) {
    receive(ticket);
  } else if (offer(ticket)) {
    ticket_feed_wake();
  } else {
    ticket->fate = TICKET_FAILED;
    receive(ticket);
  }
}

static void fail_for_memory(void *context) {
  FAIL_MEMORY(&((RunningItem *)context)->error);
}

static void end_item(void *context) {
  ((RunningItem *)context)->ended(context);
}

static void start(RunningItem *running) {
  Ticket *ticket = malloc(sizeof *ticket);
  if (!ticket) {
    offload(&running->pool_entry, LANE_PARCEL, fail_for_memory, end_item, running);
    return;
  }
  *ticket =
      (Ticket){.running = running, .small = job_is_small(running->job), .parcel = -1, .rows = -1};
  count_tickets(1);
  offload(&ticket->item, LANE_PARCEL, shipping_pack, on_packed, ticket);
}

// The newest, since runners are about to take the oldest. A shard that has lost a runner stays with
// them while there are any, so that it cannot bring down the coordinator's machine as well.
static RunningItem *give_back(void) {
  TICKETS_LOCKED;
  Ticket *ticket = NULL;
  TAILQ_FOREACH_REVERSE(ticket, tickets_open(), TicketList, link) {
    if (ticket->attempts.count && (workers() || ticket_is_in_hand(ticket)))
      continue;
    RunningItem *running = ticket->running;
    ticket->running = NULL;
    ticket_settle(ticket, TICKET_NEEDLESS, NULL);
    return running;
  }
  return NULL;
}

static void settle_stopped(void) {
  TICKETS_LOCKED;
  for (Ticket *ticket = TAILQ_FIRST(tickets_open()), *next = NULL; ticket; ticket = next) {
    next = TAILQ_NEXT(ticket, link);
    if (*ticket->running->item.task.stop)
      ticket_settle(ticket, TICKET_FAILED, &cancelled);
  }
}

static void on_tick(UNUSED uv_timer_t *timer) {
  coordinator.runners = roster_totals();
  settle_stopped();
}

const Executor *coordinator_start(uv_loop_t *loop, const Options *options, Error *error) {
  static const Executor executor = {is_full, takes, start, workers, waiting_for, give_back};
  coordinator.options = options;
  roster_start(options->shard_lease);
  tickets_start(options, on_settled);
  if (uv_async_init(loop, &coordinator.settled, receive_settled) != 0) {
    FAIL(error, ERROR_INTERNAL, "cannot make the coordinator's wake-up call");
    return NULL;
  }
  // These fail only for a closed handle or a null callback.
  (void)uv_timer_init(loop, &coordinator.tick);
  (void)uv_timer_start(&coordinator.tick, on_tick, TICK_MS, TICK_MS);
  coordinator.running = true;
  return link_open(options, NULL, error) && switchboard_open(options, error) &&
                 ticket_feed_start(options, error)
             ? &executor
             : NULL;
}

// Every job has been stopped, so once no ticket is open, no thread can settle another.
void coordinator_stop(void) {
  if (!coordinator.running)
    return;
  settle_stopped();
  receive_settled(NULL);
  coordinator.running = false;
  uv_close((uv_handle_t *)&coordinator.tick, NULL);
  uv_close((uv_handle_t *)&coordinator.settled, NULL);
}

void coordinator_close(void) {
  if (!coordinator.options)
    return;
  ticket_feed_stop();
  switchboard_close();
  link_close();
  roster_free();
}
