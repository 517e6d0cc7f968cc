#include "daemon/cluster/runner/ask.h"

#include "analysis/base/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <uv.h>

enum { FIRST_TIMEOUT_MS = 2000, LONGEST_TIMEOUT_MS = 8000, PAUSE_MS = 100 };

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

static natsMsg *request_with(Slot *slot, const char *verb, json_t *document, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  Text bytes;
  return link_encode(document, &arena, &bytes, error)
             ? request(slot, link_subject("%s", verb), bytes, error)
             : NULL;
}

static bool mark_stale(Slot *slot, Error *error) {
  slot->stale = true;
  return FAIL(error, ERROR_CANCELLED, "the coordinator no longer wants the shard");
}

static json_t *unless_stale(Slot *slot, const natsMsg *message, Error *error) {
  json_t *reply = message ? link_decode(message, error) : NULL;
  if (json_is_true(json_object_get(reply, "stale"))) {
    mark_stale(slot, error);
    json_release(&reply);
  }
  return reply;
}

json_t *ask(Slot *slot, const char *verb, json_t *document, Error *error) {
  SCOPED(link_release) natsMsg *message = request_with(slot, verb, document, error);
  return unless_stale(slot, message, error);
}

bool ask_for_parcel(Slot *slot, const char *path, uint64_t size, Error *error) {
  SCOPED(file_close) int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (file < 0)
    return FAIL_SYSTEM(error, "cannot make %s", path);
  for (uint64_t offset = 0; offset < size;) {
    if (slot->stop)
      return FAIL(error, ERROR_CANCELLED, "the shard was stopped");
    json_t *wanted = json_build(error, "{s:s, s:I}", "attempt", slot->attempt.text, "offset",
                                (json_int_t)offset);
    SCOPED(link_release) natsMsg *chunk = request_with(slot, "parcel", wanted, error);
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
  SCOPED(link_release) natsMsg *message = request(slot, subject, bytes, error);
  SCOPED(json_release) json_t *reply = unless_stale(slot, message, error);
  return reply != NULL;
}

bool ask_to_take_rows(Slot *slot, const char *path, uint64_t *size, Error *error) {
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
