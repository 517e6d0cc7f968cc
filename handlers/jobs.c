// One job: its status, cancelling, pinning and deleting.
#include "daemon/store/files.h"
#include "daemon/store/records.h"
#include "handlers/job_document.h"
#include "handlers/routes.h"
#include "handlers/support.h"

#include "daemon/store/record.h"
#include <stdlib.h>
#include <xxhash.h>

// The status replies of ended jobs, kept until the store is next written. On the event loop only.

enum { SLOT_COUNT = 256, LONGEST_REPLY = 8 * KIB };

typedef struct {
  JobId id;
  uint64_t epoch;
  size_t size;
  char reply[LONGEST_REPLY];
} Slot;

static Slot slots[SLOT_COUNT];

static Slot *slot_of(JobId id) {
  return &slots[XXH3_64bits(id.text, strlen(id.text)) % SLOT_COUNT];
}

// The job's reply, or an empty text. It is valid until the next call to status_cache_keep.
// `epoch` is what records_epoch gave before the job was looked for.
static Text status_cache_find(JobId id, uint64_t epoch) {
  const Slot *slot = slot_of(id);
  bool is_current = slot->epoch == epoch && strcmp(slot->id.text, id.text) == 0;
  return (Text){slot->reply, is_current ? slot->size : 0};
}

// A reply that is too long is not kept.
static void status_cache_keep(JobId id, uint64_t epoch, Text reply) {
  if (epoch == EPOCH_UNSETTLED || reply.size > LONGEST_REPLY)
    return;
  Slot *slot = slot_of(id);
  slot->id = id;
  slot->epoch = epoch;
  slot->size = reply.size;
  memcpy(slot->reply, reply.data, reply.size);
}

// A client can vanish without closing its connection, so no wait is endless.
enum { LONGEST_WAIT_SECONDS = 3600 };

static bool load_status(const Request *request, JobStatus *status, Error *error) {
  JobId id;
  return captured_job_id(request, &id, error) && scheduler_status(id, status, error);
}

static bool print_status(JobId id, uint64_t epoch, Arena *arena, Text *reply, Error *error) {
  SCOPED(job_status_free) JobStatus status = {0};
  if (!scheduler_status(id, &status, error) ||
      !reply_print_json(job_document(&status), arena, reply, error))
    return false;
  if (status.from_store && job_state_has_ended(status.record.state))
    status_cache_keep(id, epoch, *reply);
  return true;
}

static bool send_status(Request *request, Error *error) {
  JobId id;
  if (!captured_job_id(request, &id, error))
    return false;
  uint64_t epoch = records_epoch();
  Text reply = status_cache_find(id, epoch);
  return (reply.size ? arena_keep(&request->arena, &reply, error)
                     : print_status(id, epoch, &request->arena, &reply, error)) &&
         reply_bytes(request, 200, "application/json", reply);
}

static bool parse_wait(Text value, uint64_t *milliseconds, Error *error) {
  char *end = NULL;
  double seconds = strtod(value.data, &end);
  if (value.size == 0 || *end != '\0' || !(seconds >= 0))
    return FAIL(error, ERROR_BAD_PARAMETER, "wait is '%.*s'; give a number of seconds",
                TEXT_ARGS(value));
  *milliseconds =
      (uint64_t)((seconds < LONGEST_WAIT_SECONDS ? seconds : LONGEST_WAIT_SECONDS) * 1e3);
  return true;
}

bool handle_status(Request *request, Error *error) {
  if (request->query.count == 0)
    return send_status(request, error);
  JobId id;
  uint64_t milliseconds = 0;
  return query_allow_only(request, (const char *const[]){"wait", NULL}, error) &&
         parse_wait(request->query.items[0].value, &milliseconds, error) &&
         captured_job_id(request, &id, error) &&
         wait_for_job(request, id, milliseconds, send_status, error);
}

static bool cancel_then(Request *request, Step *next, Error *error) {
  JobId id;
  if (!query_allow_none(request, error) || !captured_job_id(request, &id, error))
    return false;
  scheduler_cancel(id);
  return wait_for_job(request, id, WAIT_FOREVER, next, error);
}

// A job escapes cancelling only while it is being stored, or while the daemon stops.
static bool check_has_ended(const Request *request, Error *error) {
  SCOPED(job_status_free) JobStatus status = {0};
  return load_status(request, &status, error) &&
         (job_state_has_ended(status.record.state) ||
          FAIL(error, ERROR_UNAVAILABLE, "the job cannot be stopped just now; try again"));
}

static bool send_cancelled(Request *request, Error *error) {
  return check_has_ended(request, error) && send_status(request, error);
}

bool handle_cancel(Request *request, Error *error) {
  return cancel_then(request, send_cancelled, error);
}

static bool delete_job(Request *request, Error *error) {
  JobId id;
  if (!captured_job_id(request, &id, error) || !records_delete(id, error))
    return false;
  for (bool found = true; found;) {
    store_remove_all(id);
    if (!records_delete_orphan(&id, &found, error))
      return false;
  }
  return reply_empty(request, 204);
}

// The jobs that have joined it go with it, so each is stopped first.
static bool delete_cancelled(Request *request, Error *error) {
  JobId id;
  SCOPED(records_free) JobRecords joined = {0};
  if (!check_has_ended(request, error) || !captured_job_id(request, &id, error) ||
      !records_find_joined(id, &joined, error))
    return false;
  for (size_t i = 0; i < joined.count; i++) {
    SCOPED(job_status_free) JobStatus status = {0};
    if (!scheduler_status(joined.items[i].id, &status, error))
      return false;
    if (!status.from_store && !job_state_has_ended(status.record.state)) {
      scheduler_cancel(status.record.id);
      return wait_for_job(request, status.record.id, WAIT_FOREVER, delete_cancelled, error);
    }
  }
  return request_offload(request, LANE_QUERY, delete_job);
}

bool handle_delete(Request *request, Error *error) {
  request->must_finish = true;
  return cancel_then(request, delete_cancelled, error);
}

typedef struct {
  JobId id;
  bool pinned;
} Pinning;

static bool send_pinned(Request *request, Error *error) {
  const Pinning *pinning = request->state;
  scheduler_set_pinned(pinning->id, pinning->pinned);
  return send_status(request, error);
}

static bool store_pin(Request *request, Error *error) {
  const Pinning *pinning = request->state;
  return records_pin(pinning->id, pinning->pinned, error) && request_continue(request, send_pinned);
}

static bool set_pinned(Request *request, bool pinned, Error *error) {
  Pinning *pinning = state_new(request, sizeof *pinning, NULL, error);
  if (!pinning || !query_allow_none(request, error))
    return false;
  pinning->pinned = pinned;
  return captured_job_id(request, &pinning->id, error) &&
         request_offload(request, LANE_DISK, store_pin);
}

bool handle_pin(Request *request, Error *error) {
  return set_pinned(request, true, error);
}

bool handle_unpin(Request *request, Error *error) {
  return set_pinned(request, false, error);
}
