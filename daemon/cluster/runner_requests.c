#include "daemon/cluster/runner_requests.h"

#include "analysis/base/clock.h"
#include "analysis/base/file.h"
#include "analysis/table/outcomes.h"
#include "daemon/cluster/link.h"
#include "daemon/cluster/remote_shard.h"
#include "daemon/cluster/roster.h"
#include "daemon/store/files.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>

typedef struct {
  const Options *options;
  const json_t *document; // NULL for a request of raw bytes.
  Text subject;           // What follows the request's name in it.
  Text bytes;
  Arena *arena; // For the reply.
} RunnerRequest;

// After a failure nothing is sent, and the runner asks again.
typedef bool RequestHandler(const RunnerRequest *request, Text *reply, Error *error);

static bool say_stale(const RunnerRequest *request, bool stale, Text *reply, Error *error) {
  return link_encode(json_build(error, "{s:b}", "stale", stale), request->arena, reply, error);
}

static Text attempt_in(const RunnerRequest *request) {
  return text_of(json_string_at(request->document, "attempt"));
}

static uint64_t number_in(const RunnerRequest *request, const char *name) {
  return (uint64_t)json_integer_at(request->document, name);
}

static bool serve_hello(const RunnerRequest *request, Text *reply, Error *error) {
  const json_t *hello = request->document;
  bool compatible = strcmp(json_string_at(hello, "fingerprint"), link_fingerprint()) == 0;
  return roster_note_hello(hello, compatible, error) &&
         link_encode(link_versions(error), request->arena, reply, error);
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

// `rows` is -1 if `trouble` kept that file from being made.
static json_t *claim(const RunnerRequest *request, int *rows, const Error *trouble, Error *error) {
  const char *runner = json_string_at(request->document, "runner");
  uint64_t slot = number_in(request, "slot");
  REMOTE_SHARDS_LOCKED;
  RemoteShard *shard = remote_shard_find(text_of(json_string_at(request->document, "shard")));
  shard = shard ? remote_shard_yield_to_small(shard) : NULL;
  Attempt *attempt = shard ? find_unbegun(shard, runner, slot) : NULL;
  if (shard && !attempt && !remote_shard_is_running(shard) && !remote_shard_give_up_if_due(shard)) {
    if (*rows < 0)
      remote_shard_settle(shard, SHARD_FAILED, trouble);
    else if (!(attempt = attempt_begin(shard, runner, slot, rows, error)))
      return NULL;
  }
  if (!attempt)
    return json_build(error, "{s:b}", "stale", true);
  return json_build(error, "{s:s, s:o, s:I, s:I, s:I}", "attempt", attempt_id(shard, attempt).text,
                    "task", json_deep_copy(shard->task), "packed_size",
                    (json_int_t)shard->packed_size, "time_limit",
                    (json_int_t)request->options->time_limit, "memory_limit",
                    (json_int_t)request->options->memory_limit);
}

static bool serve_claim(const RunnerRequest *request, Text *reply, Error *error) {
  Error trouble;
  SCOPED(file_close) int rows = file_scratch(store_scratch_directory(), &trouble);
  return link_encode(claim(request, &rows, &trouble, error), request->arena, reply, error);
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

static bool serve_packed_shard(const RunnerRequest *request, Text *reply, Error *error) {
  uint64_t total = 0;
  uint64_t offset = number_in(request, "offset");
  SCOPED(file_close) int packed = borrow_file(attempt_in(request), PACKED_FILE, &total);
  *reply = TEXT("");
  if (packed < 0 || offset >= total)
    return true;
  size_t size = smaller(total - offset, link_chunk_size());
  char *bytes = ARENA_NEW(request->arena, char, size, error);
  if (bytes && file_read_at(packed, offset, bytes, size, error))
    *reply = (Text){bytes, size};
  else
    fail_attempt(attempt_in(request), error);
  return true;
}

static bool note_progress(const RunnerRequest *request) {
  REMOTE_SHARDS_LOCKED;
  RemoteShard *shard = NULL;
  if (!attempt_hear_of(attempt_in(request), &shard))
    return false;
  InputCounts counts = {number_in(request, "succeeded"), number_in(request, "failed"),
                        number_in(request, "cached"), number_in(request, "direct")};
  // A second attempt starts from nothing, and the job's progress must not go back.
  Task *shown = &shard->running->item.task;
  if (counts.succeeded + counts.failed > shown->succeeded + shown->failed)
    task_set_counts(shown, counts);
  return true;
}

static bool serve_progress(const RunnerRequest *request, Text *reply, Error *error) {
  return say_stale(request, !note_progress(request), reply, error);
}

static bool serve_rows(const RunnerRequest *request, Text *reply, Error *error) {
  Text rest = request->subject;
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

// A task's failure means on a runner what it means here: the job fails, or starts again.
static bool accept_failure(Text id, const json_t *failure) {
  Error cause;
  json_to_error(failure, &cause);
  return fail_attempt(id, &cause);
}

static bool serve_done(const RunnerRequest *request, Text *reply, Error *error) {
  const json_t *failure = json_object_get(request->document, "error");
  bool accepted = failure ? accept_failure(attempt_in(request), failure)
                          : accept_rows(attempt_in(request), number_in(request, "size"));
  return say_stale(request, !accepted, reply, error);
}

static bool serve_leave(const RunnerRequest *request, Text *reply, Error *error) {
  return say_stale(request, !end_attempt(attempt_in(request), ATTEMPT_HANDED_BACK), reply, error);
}

// libnats gives each subscription a thread, so a large shard's rows hold up no one's progress.
typedef struct {
  const char *name;
  RequestHandler *handler;
  bool raw; // The body is bytes, and the subject goes on with the details.
  natsSubscription *subscription;
} Subject;

static Subject subjects[] = {{"hello", .handler = serve_hello},
                             {"claim", .handler = serve_claim},
                             {"packed_shard", .handler = serve_packed_shard},
                             {"progress", .handler = serve_progress},
                             {"rows", serve_rows, .raw = true},
                             {"done", .handler = serve_done},
                             {"leave", .handler = serve_leave}};

static struct {
  const Options *options;
  pthread_rwlock_t in_use; // Each reply holds it for reading.
  atomic_bool open;
} replies = {.in_use = PTHREAD_RWLOCK_INITIALIZER};

static bool serve(const Subject *subject, natsConnection *connection, const natsMsg *message,
                  Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  SCOPED(json_release) json_t *document = NULL;
  if (!subject->raw && !(document = link_decode(message, error)))
    return false;
  size_t prefix = strlen(link_subject("%s.", subject->name).text);
  RunnerRequest request = {.options = replies.options,
                           .document = document,
                           .subject = text_from(text_of(natsMsg_GetSubject(message)), prefix),
                           .bytes = link_bytes(message),
                           .arena = &arena};
  Text reply;
  const char *inbox = natsMsg_GetReply(message);
  return subject->handler(&request, &reply, error) &&
         (!inbox || !*inbox ||
          link_check(natsConnection_Publish(connection, inbox, reply.data, (int)reply.size),
                     "send the reply", error));
}

static void on_request(natsConnection *connection, UNUSED natsSubscription *subscription,
                       natsMsg *received, void *context) {
  SCOPED(link_release) natsMsg *message = received;
  const Subject *subject = context;
  Error error;
  pthread_rwlock_rdlock(&replies.in_use);
  if (replies.open && !serve(subject, connection, message, &error))
    log_warning("a runner's %s request got no reply: %s", subject->name, error.message);
  pthread_rwlock_unlock(&replies.in_use);
}

bool runner_requests_open(const Options *options, Error *error) {
  replies.options = options;
  replies.open = true;
  for (Subject *subject = subjects; subject < subjects + COUNT_OF(subjects); subject++) {
    LinkName name = link_subject("%s%s", subject->name, subject->raw ? ".>" : "");
    if (!link_check(natsConnection_Subscribe(&subject->subscription, link_connection(), name.text,
                                             on_request, subject),
                    "subscribe to the runners' requests", error))
      return false;
  }
  return true;
}

void runner_requests_close(void) {
  replies.open = false;
  pthread_rwlock_wrlock(&replies.in_use);
  pthread_rwlock_unlock(&replies.in_use);
  for (Subject *subject = subjects; subject < subjects + COUNT_OF(subjects); subject++) {
    natsSubscription_Destroy(subject->subscription);
    subject->subscription = NULL;
  }
}
