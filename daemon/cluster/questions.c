#include "daemon/cluster/questions.h"

#include "analysis/base/clock.h"
#include "analysis/base/file.h"
#include "analysis/table/outcomes.h"
#include "daemon/cluster/link.h"
#include "daemon/cluster/roster.h"
#include "daemon/cluster/ticket.h"
#include "daemon/store/files.h"

#include <fcntl.h>

static bool say_stale(const Question *question, bool stale, Text *reply, Error *error) {
  return link_encode(json_build(error, "{s:b}", "stale", stale), question->arena, reply, error);
}

static Text attempt_in(const Question *question) {
  return text_of(json_string_at(question->document, "attempt"));
}

static uint64_t number_in(const Question *question, const char *name) {
  return (uint64_t)json_integer_at(question->document, name);
}

bool serve_hello(const Question *question, Text *reply, Error *error) {
  const json_t *hello = question->document;
  bool compatible = strcmp(json_string_at(hello, "fingerprint"), link_fingerprint()) == 0;
  return roster_note_hello(hello, compatible, error) &&
         link_encode(link_versions(error), question->arena, reply, error);
}

// Fails the attempt's work item, as the same trouble would fail a local one. False if it is stale.
static bool fail_attempt(Text id, const Error *cause) {
  TICKETS_LOCKED;
  Ticket *ticket = NULL;
  if (!attempt_hear_of(id, &ticket))
    return false;
  ticket_settle(ticket, TICKET_FAILED, cause);
  return true;
}

// A claim whose reply was lost comes again, and must not cost a try. Another slot of the same
// runner may hold a copy of the ticket, and must not write to the same file of rows.
static Attempt *find_unbegun(Ticket *ticket, const char *runner, uint64_t slot) {
  for (size_t i = 0; i < ticket->attempts.count; i++) {
    Attempt *attempt = &ticket->attempts.items[i];
    if (!attempt->begun && attempt->slot == slot && strcmp(attempt->runner, runner) == 0) {
      attempt->heard_at = clock_nanoseconds();
      return attempt;
    }
  }
  return NULL;
}

// `rows` is -1 if `trouble` kept that file from being made.
static json_t *claim(const Question *question, int *rows, const Error *trouble, Error *error) {
  const char *runner = json_string_at(question->document, "runner");
  uint64_t slot = number_in(question, "slot");
  TICKETS_LOCKED;
  Ticket *ticket = ticket_find(text_of(json_string_at(question->document, "ticket")));
  ticket = ticket ? ticket_yield_to_small(ticket) : NULL;
  Attempt *attempt = ticket ? find_unbegun(ticket, runner, slot) : NULL;
  if (ticket && !attempt && !ticket_is_in_hand(ticket) && !ticket_give_up_if_due(ticket)) {
    if (*rows < 0)
      ticket_settle(ticket, TICKET_FAILED, trouble);
    else if (!(attempt = attempt_begin(ticket, runner, slot, rows, error)))
      return NULL;
  }
  if (!attempt)
    return json_build(error, "{s:b}", "stale", true);
  return json_build(error, "{s:s, s:o, s:I, s:I, s:I}", "attempt", attempt_id(ticket, attempt).text,
                    "task", json_deep_copy(ticket->task), "parcel_size",
                    (json_int_t)ticket->parcel_size, "time_limit",
                    (json_int_t)question->options->time_limit, "memory_limit",
                    (json_int_t)question->options->memory_limit);
}

bool serve_claim(const Question *question, Text *reply, Error *error) {
  Error trouble;
  SCOPED(file_close) int rows = file_scratch(store_scratch_directory(), &trouble);
  return link_encode(claim(question, &rows, &trouble, error), question->arena, reply, error);
}

typedef enum { PARCEL_FILE, ROWS_FILE } AttemptFile;

// A descriptor of the caller's own, to use without the lock. It is -1 if the attempt is stale.
static int borrow_file(Text id, AttemptFile which, uint64_t *parcel_size) {
  TICKETS_LOCKED;
  Ticket *ticket = NULL;
  const Attempt *attempt = attempt_hear_of(id, &ticket);
  if (!attempt)
    return -1;
  if (parcel_size)
    *parcel_size = ticket->parcel_size;
  int file = fcntl(which == PARCEL_FILE ? ticket->parcel : attempt->rows, F_DUPFD_CLOEXEC, 0);
  if (file < 0) {
    Error trouble;
    error_set_system(&trouble, "cannot open a shard's file");
    ticket_settle(ticket, TICKET_FAILED, &trouble);
  }
  return file;
}

bool serve_parcel(const Question *question, Text *reply, Error *error) {
  uint64_t total = 0;
  uint64_t offset = number_in(question, "offset");
  SCOPED(file_close) int parcel = borrow_file(attempt_in(question), PARCEL_FILE, &total);
  *reply = TEXT("");
  if (parcel < 0 || offset >= total)
    return true;
  size_t size = smaller(total - offset, link_chunk_size());
  char *bytes = ARENA_NEW(question->arena, char, size, error);
  if (bytes && file_read_at(parcel, offset, bytes, size, error))
    *reply = (Text){bytes, size};
  else
    fail_attempt(attempt_in(question), error);
  return true;
}

static bool note_progress(const Question *question) {
  TICKETS_LOCKED;
  Ticket *ticket = NULL;
  if (!attempt_hear_of(attempt_in(question), &ticket))
    return false;
  InputCounts counts = {number_in(question, "succeeded"), number_in(question, "failed"),
                        number_in(question, "cached"), number_in(question, "direct")};
  // A second attempt starts from nothing, and the job's progress must not go back.
  Task *shown = &ticket->running->item.task;
  if (counts.succeeded + counts.failed > shown->succeeded + shown->failed)
    task_set_counts(shown, counts);
  return true;
}

bool serve_progress(const Question *question, Text *reply, Error *error) {
  return say_stale(question, !note_progress(question), reply, error);
}

bool serve_rows(const Question *question, Text *reply, Error *error) {
  Text rest = question->subject;
  Text id;
  uint64_t offset = 0;
  if (!text_next(&rest, '.', &id) || !text_to_unsigned(rest, &offset))
    return FAIL(error, ERROR_BAD_REQUEST, "rows came with no attempt and offset");
  SCOPED(file_close) int rows = borrow_file(id, ROWS_FILE, NULL);
  bool written = rows >= 0 && file_write_at(rows, offset, question->bytes, error);
  if (rows >= 0 && !written)
    fail_attempt(id, error);
  return say_stale(question, !written, reply, error);
}

// Its file goes now, since a runner with a full disk may hand a shard back any number of times.
static bool end_attempt(Text id, AttemptState state) {
  TICKETS_LOCKED;
  Ticket *ticket = NULL;
  Attempt *attempt = attempt_hear_of(id, &ticket);
  if (!attempt)
    return false;
  attempt->state = state;
  file_close(&attempt->rows);
  return true;
}

// The first attempt to come here wins, since the ticket is then closed.
static bool deliver(Text id, InputCounts counts) {
  TICKETS_LOCKED;
  Ticket *ticket = NULL;
  Attempt *attempt = attempt_hear_of(id, &ticket);
  if (!attempt)
    return false;
  task_set_counts(&ticket->running->item.task, counts);
  ticket->running->nanoseconds += clock_nanoseconds() - attempt->claimed_at;
  ticket->rows = file_take(&attempt->rows);
  roster_note_shard(attempt->runner);
  ticket_settle(ticket, TICKET_DELIVERED, NULL);
  return true;
}

static bool check_rows(int rows, uint64_t size, InputCounts *counts, Error *error) {
  Section whole;
  if (!section_of_file(rows, &whole, error))
    return false;
  if (whole.size != size)
    return FAIL(error, ERROR_STORE_DAMAGED, "they are not of the size that the runner gave");
  return outcomes_count(whole, counts, error);
}

static bool accept_rows(Text id, uint64_t size) {
  SCOPED(file_close) int rows = borrow_file(id, ROWS_FILE, NULL);
  InputCounts counts = {0};
  Error damage;
  if (rows < 0)
    return false;
  if (check_rows(rows, size, &counts, &damage))
    return deliver(id, counts);
  log_warning("a runner's rows are damaged, so the shard is run again: %s", damage.message);
  end_attempt(id, ATTEMPT_SPOILED);
  return false;
}

// A task's failure means on a runner what it means here: the job fails, or starts again.
static bool accept_failure(Text id, const json_t *failure) {
  Error cause;
  json_to_error(failure, &cause);
  return fail_attempt(id, &cause);
}

bool serve_done(const Question *question, Text *reply, Error *error) {
  const json_t *failure = json_object_get(question->document, "error");
  bool accepted = failure ? accept_failure(attempt_in(question), failure)
                          : accept_rows(attempt_in(question), number_in(question, "size"));
  return say_stale(question, !accepted, reply, error);
}

bool serve_leave(const Question *question, Text *reply, Error *error) {
  return say_stale(question, !end_attempt(attempt_in(question), ATTEMPT_HANDED_BACK), reply, error);
}
