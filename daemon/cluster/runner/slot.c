#include "daemon/cluster/runner/slot.h"

#include "analysis/base/file.h"
#include "daemon/jobs/messages.h"
#include "daemon/store/cache.h"
#include "daemon/store/files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>
#include <uv.h>

enum { FIRST_TIMEOUT_MS = 2000, LONGEST_TIMEOUT_MS = 8000, PAUSE_MS = 100 };

// Repeats a request until it has a reply or the slot is told to stop, which is ERROR_CANCELLED.
// There is always one try, so a stopping runner still delivers a shard that it has finished.
static natsMsg *request(Slot *slot, LinkName subject, Text bytes, Error *error) {
  for (uint64_t timeout = FIRST_TIMEOUT_MS;; timeout = smaller(timeout * 2, LONGEST_TIMEOUT_MS)) {
    natsMsg *reply = link_request(subject.text, bytes, timeout, error);
    if (reply)
      return reply;
    if (slot->stop) {
      error->code = ERROR_CANCELLED;
      return NULL;
    }
    uv_sleep(PAUSE_MS);
  }
}

static natsMsg *request_with(Slot *slot, const char *verb, Wire body, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  Text bytes;
  return wire_write(body, &arena, &bytes, error)
             ? request(slot, link_subject("%s", verb), bytes, error)
             : NULL;
}

static bool mark_stale(Slot *slot, Error *error) {
  slot->stale = true;
  return FAIL(error, ERROR_CANCELLED, "the coordinator no longer wants the shard");
}

// It takes the NULL of a request that failed. A stale receipt is ERROR_CANCELLED.
static bool check_receipt(Slot *slot, const natsMsg *reply, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  Receipt receipt;
  return reply && wire_read(link_bytes(reply), &arena, WIRE(&receipt), error) &&
         (!receipt.stale || mark_stale(slot, error));
}

static bool report(Slot *slot, const char *verb, Wire body, Error *error) {
  SCOPED(link_release) natsMsg *reply = request_with(slot, verb, body, error);
  return check_receipt(slot, reply, error);
}

static bool fetch_packed_shard(Slot *slot, const char *path, uint64_t size, Error *error) {
  SCOPED(file_close) int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (file < 0)
    return FAIL_SYSTEM(error, "cannot make %s", path);
  for (uint64_t offset = 0; offset < size;) {
    if (slot->stop)
      return FAIL(error, ERROR_CANCELLED, "the shard was stopped");
    AttemptOffset wanted = {slot->attempt.text, offset};
    SCOPED(link_release) natsMsg *chunk = request_with(slot, "packed_shard", WIRE(&wanted), error);
    if (!chunk || !file_write_at(file, offset, link_bytes(chunk), error))
      return false;
    if (link_bytes(chunk).size == 0)
      return mark_stale(slot, error);
    offset += link_bytes(chunk).size;
  }
  return true;
}

static bool send_chunk(Slot *slot, uint64_t offset, Text bytes, Error *error) {
  LinkName subject = link_subject("rows.%s.%" PRIu64, slot->attempt.text, offset);
  SCOPED(link_release) natsMsg *reply = request(slot, subject, bytes, error);
  return check_receipt(slot, reply, error);
}

static bool send_rows(Slot *slot, const char *path, uint64_t *size, Error *error) {
  SCOPED(file_close) int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
  if (file < 0)
    return FAIL_SYSTEM(error, "cannot read %s", path);
  if (!file_size(file, size, error))
    return false;
  SCOPED(arena_free) Arena arena = {0};
  size_t most = smaller(link_chunk_size(), *size + 1);
  char *chunk = ARENA_NEW(&arena, char, most, error);
  if (!chunk)
    return false;
  for (uint64_t offset = 0; offset < *size; offset += most) {
    Text bytes = {chunk, smaller(most, *size - offset)};
    if (!file_read_at(file, offset, chunk, bytes.size, error) ||
        !send_chunk(slot, offset, bytes, error))
      return false;
  }
  return true;
}

enum { LONGEST_ID = 64 };

static void set_queue_message(Slot *slot, natsMsg *queue_message) {
  pthread_mutex_lock(&slot->lock);
  slot->queue_message = queue_message;
  slot->attempt = (LinkName){0};
  task_set_counts(&slot->task, (InputCounts){0});
  slot->stale = slot->stop = false;
  // Read last, so that a stop which comes meanwhile is not undone.
  if (*slot->stopping)
    slot->stop = true;
  pthread_mutex_unlock(&slot->lock);
}

static bool set_attempt(Slot *slot, const char *id, Error *error) {
  if (!*id || strlen(id) > LONGEST_ID)
    return FAIL(error, ERROR_INTERNAL, "the coordinator's reply to a claim names no attempt");
  pthread_mutex_lock(&slot->lock);
  memcpy(slot->attempt.text, id, strlen(id) + 1);
  pthread_mutex_unlock(&slot->lock);
  return true;
}

static bool claim(Slot *slot, Arena *arena, Assignment *assignment, Error *error) {
  QueuedShard queued;
  if (!wire_read(link_bytes(slot->queue_message), arena, WIRE(&queued), error)) {
    slot->stale = true; // No other runner of this version could read it either.
    return false;
  }
  Claim wanted = {queued.shard, slot->runner, slot->number};
  SCOPED(link_release) natsMsg *reply = request_with(slot, "claim", WIRE(&wanted), error);
  return check_receipt(slot, reply, error) &&
         wire_read(link_bytes(reply), arena, WIRE(assignment), error) &&
         set_attempt(slot, assignment->attempt, error);
}

typedef struct {
  const char *packed;
  const char *rows;
  Arena arena;
} Scratch;

static void scratch_free(Scratch *scratch) {
  if (scratch->rows) {
    unlink(scratch->packed);
    unlink(scratch->rows);
  }
  arena_free(&scratch->arena);
}

static bool scratch_name(Scratch *scratch, unsigned number, Error *error) {
  const char *folder = store_scratch_directory();
  return (scratch->packed = arena_printf(&scratch->arena, error, "%s/%u.packed", folder, number)) &&
         (scratch->rows = arena_printf(&scratch->arena, error, "%s/%u.rows", folder, number));
}

// Every path that the task names besides the corpus files is the runner's own.
static bool localize(json_t *task, const Scratch *scratch, const Options *options, Error *error) {
  bool cached = options->max_cache > 0 && json_is_true(json_object_get(task, "cache"));
  return message_add_roots(task, options, error) &&
         json_put(task, "packed_shard", json_bytes(text_of(scratch->packed)), error) &&
         json_put(task, "output", json_bytes(text_of(scratch->rows)), error) &&
         json_put(task, "cache",
                  cached ? json_bytes(text_of(store_cache_directory())) : json_null(), error);
}

static bool map(Slot *slot, const Assignment *assignment, const Scratch *scratch, Error *error) {
  Options limits = {.time_limit = assignment->time_limit, .memory_limit = assignment->memory_limit};
  slot->task.message = assignment->task;
  slot->task.stop = &slot->stop;
  if (!localize(slot->task.message, scratch, slot->options, error))
    return false;
  SCOPED(json_release) json_t *reply = task_run(&slot->task, &limits, error);
  cache_note_growth((uint64_t)json_integer_at(reply, "cache_growth"));
  return reply != NULL;
}

static bool deliver(Slot *slot, const char *rows, Error *error) {
  AttemptOffset end = {.attempt = slot->attempt.text};
  return send_rows(slot, rows, &end.offset, error) && report(slot, "done", WIRE(&end), error);
}

// The job's owner reads this, and needs to know which machine to look at.
static bool report_failure(Slot *slot, Error *error) {
  FAIL_WITHIN(error, "runner %s", slot->runner);
  log_warning("a shard failed: %s", error->message);
  AttemptFailure failed = {slot->attempt.text, error_code_name(error->code), error->message};
  return report(slot, "failed", WIRE(&failed), error);
}

// True once the coordinator has the shard's rows or its failure.
static bool settle(Slot *slot, Error *error) {
  SCOPED(scratch_free) Scratch scratch = {0};
  Assignment assignment;
  if (!claim(slot, &scratch.arena, &assignment, error) ||
      !scratch_name(&scratch, slot->number, error))
    return false;
  log_debug("running the shard of attempt %s", slot->attempt.text);
  if (fetch_packed_shard(slot, scratch.packed, assignment.packed_size, error) &&
      map(slot, &assignment, &scratch, error) && deliver(slot, scratch.rows, error))
    return true;
  bool another_may_succeed = error->code == ERROR_CANCELLED || error->code == ERROR_DISK_FULL;
  return !another_may_succeed && report_failure(slot, error);
}

// If the coordinator does not hear of it, the only harm is that the try counts as lost.
static void leave(Slot *slot) {
  Error unheard;
  slot->stop = true;
  (void)report(slot, "leave", WIRE(&(HandBack){slot->attempt.text}), &unheard);
}

// The word is one of JetStream's: "+ACK" when done, "-NAK" to hand back, "+WPI" to renew the lease.
// natsMsg_Ack and its kin would use the connection that the message came on, which may be gone.
static bool acknowledge(const natsMsg *queue_message, Text word, Error *error) {
  return link_publish(natsMsg_GetReply(queue_message), NULL, word, error);
}

bool slot_run(Slot *slot, natsMsg *queue_message, Error *error) {
  SCOPED(link_release) natsMsg *owned = queue_message;
  set_queue_message(slot, owned);
  bool settled = settle(slot, error);
  bool spent = settled || slot->stale;
  if (!spent && *slot->attempt.text)
    leave(slot);
  set_queue_message(slot, NULL);
  // If this is lost, the lease runs out and the queue message is delivered again.
  Error unheard;
  (void)acknowledge(owned, spent ? TEXT("+ACK") : TEXT("-NAK"), &unheard);
  return settled || error->code == ERROR_CANCELLED;
}

static bool send_progress(const Slot *slot, const char *inbox, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  const char *reply =
      arena_printf(&arena, error, "%s.%u.%s", inbox, slot->number, slot->attempt.text);
  AttemptProgress progress = {slot->attempt.text, task_counts(&slot->task)};
  Text bytes;
  return reply && wire_write(WIRE(&progress), &arena, &bytes, error) &&
         link_publish(link_subject("progress").text, reply, bytes, error);
}

// It takes the link before the slot's lock, in the order in which slot_drop is called.
bool slot_beat(Slot *slot, const char *inbox) {
  Error error;
  SCOPED(link_put) const Link *link = link_get(&error);
  pthread_mutex_lock(&slot->lock);
  bool busy = slot->queue_message != NULL;
  if (link && busy &&
      (!acknowledge(slot->queue_message, TEXT("+WPI"), &error) ||
       (*slot->attempt.text && !send_progress(slot, inbox, &error))))
    log_debug("%s", error.message);
  pthread_mutex_unlock(&slot->lock);
  return busy;
}

void slot_drop(Slot *slot, Text attempt) {
  pthread_mutex_lock(&slot->lock);
  if (text_is(attempt, slot->attempt.text))
    slot->stop = slot->stale = true;
  pthread_mutex_unlock(&slot->lock);
}
