// A ticket is one shard that is out with the runners; an attempt is one runner's go at it.
//
// The event loop, the thread that feeds JetStream and libnats' threads share the open tickets. They
// hold the lock for every call below and for every use of an open ticket, and never wait under it.
#pragma once

#include "daemon/jobs/active_job.h"

typedef JobId TicketId;

typedef struct {
  char text[JOB_ID_LENGTH + sizeof "-18446744073709551615"];
} AttemptId;

typedef enum {
  ATTEMPT_RUNNING, // Even if it is silent: a runner that was cut off may yet bring the rows.
  ATTEMPT_SPOILED,
  ATTEMPT_HANDED_BACK
} AttemptState;

typedef struct {
  AttemptState state;
  char runner[128];
  uint64_t slot;       // The number of the runner's worker.
  bool begun;          // The runner has shown that it got the reply to its claim.
  int rows;            // A file with no name, until the attempt ends.
  uint64_t claimed_at; // By clock_nanoseconds, like all times here.
  uint64_t heard_at;
} Attempt;

typedef enum {
  TICKET_UNSETTLED,
  TICKET_DELIVERED, // `rows` is the whole shard.
  TICKET_GIVEN_UP,  // Its inputs fail with `cause`.
  TICKET_FAILED,    // Its work item fails with `cause`.
  TICKET_NEEDLESS   // The shard is there already, or its work item was given back.
} TicketFate;

typedef struct Ticket {
  TicketId id; // First, so that a pointer to an id serves as a key to find the ticket by.
  RunningItem *running;
  json_t *task; // The map task for the parcel. It never changes.
  int parcel;   // A file with no name.
  uint64_t parcel_size;

  bool small; // Its job is, so it may pass others in the queue.
  unsigned times_passed;
  uint64_t sequence; // Of its message in the stream, or 0 while it has none.
  uint64_t published_at;
  ARRAY(Attempt) attempts;

  TicketFate fate;
  int rows;
  Error cause;

  Offload item;
  TAILQ_ENTRY(Ticket) link;
} Ticket;

typedef TAILQ_HEAD(TicketList, Ticket) TicketList;

// `on_settled` is called under the lock, on any thread.
void tickets_start(const Options *options, void (*on_settled)(void));

// Holds the lock to the end of the block.
#define TICKETS_LOCKED SCOPED(tickets_unlock) UNUSED bool tickets_locked = tickets_lock()
bool tickets_lock(void);
void tickets_unlock(const bool *locked);

MUST_CHECK bool ticket_open(Ticket *ticket, Error *error);
// Oldest first.
TicketList *tickets_open(void);
// NULL unless it is open and its job still wants it.
Ticket *ticket_find(Text id);
// JetStream delivers in order, but a small job should not wait for the whole window. So if no
// runner has had this ticket yet, a small job's may trade ids with it. Returns the one that then
// has the id.
Ticket *ticket_yield_to_small(Ticket *ticket);
// Closes an open ticket, and queues it for tickets_take_settled. `cause` is optional.
void ticket_settle(Ticket *ticket, TicketFate fate, const Error *cause);
// The caller then has the ticket to itself. NULL if there is none.
Ticket *tickets_take_settled(void);

// Whether a runner is at it, and has been heard from of late.
bool ticket_is_in_hand(const Ticket *ticket);
// When it was last published, or a runner last spoke of it.
uint64_t ticket_last_news(const Ticket *ticket);
// Settles it, if no runner is at it and --max-shard-tries of them were lost.
bool ticket_give_up_if_due(Ticket *ticket);

// It takes `*rows`. An attempt is valid while the lock is held.
MUST_CHECK Attempt *attempt_begin(Ticket *ticket, const char *runner, uint64_t slot, int *rows,
                                  Error *error);
AttemptId attempt_id(const Ticket *ticket, const Attempt *attempt);
// Also notes that its runner is alive. NULL if it is stale.
Attempt *attempt_hear_of(Text id, Ticket **ticket);
