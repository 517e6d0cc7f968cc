#include "daemon/cluster/runner_requests.h"

#include "analysis/base/clock.h"
#include "analysis/base/file.h"
#include "analysis/table/outcomes.h"
#include "daemon/cluster/link.h"
#include "daemon/cluster/remote_shard.h"
#include "daemon/cluster/roster.h"
#include "daemon/store/files.h"

#include <fcntl.h>

static const Options *limits;

static bool read_request(const LinkMessage *request, Wire body, Error *error) {
  return wire_read(request->bytes, request->arena, body, error);
}

static bool say_stale(const LinkMessage *request, bool stale, Text *reply, Error *error) {
  return wire_write(WIRE(&(Receipt){stale}), request->arena, reply, error);
}

static bool serve_hello(const LinkMessage *request, Text *reply, Error *error) {
  Hello hello;
  Versions ours = link_versions();
  return read_request(request, WIRE(&hello), error) &&
         roster_note_hello(&hello, strcmp(hello.versions.fingerprint, ours.fingerprint) == 0,
                           error) &&
         wire_write(WIRE(&ours), request->arena, reply, error);
}

// Fails the attempt's work item, as the same trouble would fail a local one. False if it is stale.
static bool fail_attempt(Text id, const Error *cause) {
  REMOTE_SHARDS_LOCKED;
  RemoteShard *shard = NULL;
  if (!attempt_hear_of(id, &shard))
    return false;
  remote_shard_settle(shard, SHARD_FAILED, cause);
  return true;
}

// A claim whose reply was lost comes again, and must not cost a try. Another slot of the same
// runner may hold a copy of the shard's queue message, and must not write to the same file of rows.
static Attempt *find_unbegun(RemoteShard *shard, const char *runner, uint64_t slot) {
  for (size_t i = 0; i < shard->attempts.count; i++) {
    Attempt *attempt = &shard->attempts.items[i];
    if (!attempt->begun && attempt->slot == slot && strcmp(attempt->runner, runner) == 0) {
      attempt->heard_at = clock_nanoseconds();
      return attempt;
    }
  }
  return NULL;
}

static bool serve_claim(const LinkMessage *request, Text *reply, Error *error) {
  Claim claim;
  if (!read_request(request, WIRE(&claim), error))
    return false;
  Error trouble;
  SCOPED(file_close) int rows = file_scratch(store_scratch_directory(), &trouble);
  REMOTE_SHARDS_LOCKED;
  RemoteShard *shard = remote_shard_find(text_of(claim.shard));
  shard = shard ? remote_shard_yield_to_small(shard) : NULL;
  Attempt *attempt = shard ? find_unbegun(shard, claim.runner, claim.slot) : NULL;
  if (shard && !attempt && !remote_shard_is_running(shard) && !remote_shard_give_up_if_due(shard)) {
    if (rows < 0)
      remote_shard_settle(shard, SHARD_FAILED, &trouble);
    else if (!(attempt = attempt_begin(shard, claim.runner, claim.slot, &rows, error)))
      return false;
  }
  if (!attempt)
    return say_stale(request, true, reply, error);
  AttemptId id = attempt_id(shard, attempt);
  Assignment assignment = {.attempt = id.text,
                           .task = shard->task,
                           .packed_size = shard->packed_size,
                           .time_limit = limits->time_limit,
                           .memory_limit = limits->memory_limit};
  return wire_write(WIRE(&assignment), request->arena, reply, error);
}

typedef enum { PACKED_FILE, ROWS_FILE } AttemptFile;

// A descriptor of the caller's own, to use without the lock. It is -1 if the attempt is stale.
static int borrow_file(Text id, AttemptFile which, uint64_t *packed_size) {
  REMOTE_SHARDS_LOCKED;
  RemoteShard *shard = NULL;
  const Attempt *attempt = attempt_hear_of(id, &shard);
  if (!attempt)
    return -1;
  if (packed_size)
    *packed_size = shard->packed_size;
  int file = fcntl(which == PACKED_FILE ? shard->packed : attempt->rows, F_DUPFD_CLOEXEC, 0);
  if (file < 0) {
    Error trouble;
    error_set_system(&trouble, "cannot open a shard's file");
    remote_shard_settle(shard, SHARD_FAILED, &trouble);
  }
  return file;
}

// An empty reply tells the runner that its attempt is stale.
static bool serve_packed_shard(const LinkMessage *request, Text *reply, Error *error) {
  AttemptOffset wanted;
  if (!read_request(request, WIRE(&wanted), error))
    return false;
  uint64_t total = 0;
  SCOPED(file_close) int packed = borrow_file(text_of(wanted.attempt), PACKED_FILE, &total);
  if (packed < 0 || wanted.offset >= total)
    return true;
  size_t size = smaller(total - wanted.offset, link_chunk_size());
  char *bytes = ARENA_NEW(request->arena, char, size, error);
  if (bytes && file_read_at(packed, wanted.offset, bytes, size, error))
    *reply = (Text){bytes, size};
  else
    fail_attempt(text_of(wanted.attempt), error);
  return true;
}

static bool note_progress(Text id, InputCounts counts) {
  REMOTE_SHARDS_LOCKED;
  RemoteShard *shard = NULL;
  if (!attempt_hear_of(id, &shard))
    return false;
  // A second attempt starts from nothing, and the job's progress must not go back.
  Task *shown = &shard->running->item.task;
  if (counts.succeeded + counts.failed > shown->succeeded + shown->failed)
    task_set_counts(shown, counts);
  return true;
}

static bool serve_progress(const LinkMessage *request, Text *reply, Error *error) {
  AttemptProgress progress;
  return read_request(request, WIRE(&progress), error) &&
         say_stale(request, !note_progress(text_of(progress.attempt), progress.counts), reply,
                   error);
}

static bool serve_rows(const LinkMessage *request, Text *reply, Error *error) {
  Text rest = request->details;
  Text id;
  uint64_t offset = 0;
  if (!text_next(&rest, '.', &id) || !text_to_unsigned(rest, &offset))
    return FAIL(error, ERROR_BAD_REQUEST, "rows came with no attempt and offset");
  SCOPED(file_close) int rows = borrow_file(id, ROWS_FILE, NULL);
  bool written = rows >= 0 && file_write_at(rows, offset, request->bytes, error);
  if (rows >= 0 && !written)
    fail_attempt(id, error);
  return say_stale(request, !written, reply, error);
}

// Its file goes now, since a runner with a full disk may hand a shard back any number of times.
static bool end_attempt(Text id, AttemptState state) {
  REMOTE_SHARDS_LOCKED;
  RemoteShard *shard = NULL;
  Attempt *attempt = attempt_hear_of(id, &shard);
  if (!attempt)
    return false;
  attempt->state = state;
  file_close(&attempt->rows);
  return true;
}

// The first attempt to come here wins, since the shard is then closed.
static bool deliver(Text id, InputCounts counts) {
  REMOTE_SHARDS_LOCKED;
  RemoteShard *shard = NULL;
  Attempt *attempt = attempt_hear_of(id, &shard);
  if (!attempt)
    return false;
  task_set_counts(&shard->running->item.task, counts);
  shard->running->nanoseconds += clock_nanoseconds() - attempt->claimed_at;
  shard->rows = file_take(&attempt->rows);
  roster_note_shard(attempt->runner);
  remote_shard_settle(shard, SHARD_DELIVERED, NULL);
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

static bool serve_done(const LinkMessage *request, Text *reply, Error *error) {
  AttemptOffset end;
  return read_request(request, WIRE(&end), error) &&
         say_stale(request, !accept_rows(text_of(end.attempt), end.offset), reply, error);
}

// A task's failure means on a runner what it means here: the job fails, or starts again.
static bool serve_failed(const LinkMessage *request, Text *reply, Error *error) {
  AttemptFailure failed;
  if (!read_request(request, WIRE(&failed), error))
    return false;
  Error cause;
  error_set(&cause, error_code_named(failed.code), "%s", failed.message);
  return say_stale(request, !fail_attempt(text_of(failed.attempt), &cause), reply, error);
}

static bool serve_leave(const LinkMessage *request, Text *reply, Error *error) {
  HandBack left;
  return read_request(request, WIRE(&left), error) &&
         say_stale(request, !end_attempt(text_of(left.attempt), ATTEMPT_HANDED_BACK), reply, error);
}

// Each listener has its own thread, so a large shard's rows hold up no one's progress.
void runner_requests_listen(const Options *options) {
  static LinkListener listeners[] = {{{"hello"}, .handle = serve_hello},
                                     {{"claim"}, .handle = serve_claim},
                                     {{"packed_shard"}, .handle = serve_packed_shard},
                                     {{"progress"}, .handle = serve_progress},
                                     {{"rows.>"}, .handle = serve_rows},
                                     {{"done"}, .handle = serve_done},
                                     {{"failed"}, .handle = serve_failed},
                                     {{"leave"}, .handle = serve_leave}};
  limits = options;
  for (size_t i = 0; i < COUNT_OF(listeners); i++) {
    listeners[i].subject = link_subject("%s", listeners[i].subject.text);
    link_listen(&listeners[i]);
  }
}
