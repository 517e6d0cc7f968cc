#include "handlers/idempotency.h"

#include "analysis/base/file.h"
#include "daemon/jobs/scheduler.h"
#include "daemon/store/records.h"
#include "handlers/support.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

enum { LONGEST_KEY = 255, CHUNK_SIZE = 64 * KIB };

static LIST_HEAD(, Idempotency) holders;
static WaitList waiting_for_a_key;

bool idempotency_read(Idempotency *idempotency, const Request *request, Error *error) {
  const char *key = idempotency->key = request_header(request, "Idempotency-Key");
  if (!key)
    return true;
  size_t size = 0;
  while (key[size] >= ' ' && key[size] <= '~')
    size++;
  return (size > 0 && size <= LONGEST_KEY && key[size] == '\0') ||
         FAIL(error, ERROR_BAD_REQUEST,
              "Idempotency-Key must be 1 to %d printable ASCII characters", LONGEST_KEY);
}

bool idempotency_check_room(const Idempotency *idempotency, Error *error) {
  SCOPED(record_free) JobRecord record = {0};
  Error absence;
  return scheduler_check_room(error) ||
         (idempotency->key && records_get_by_key(idempotency->key, &record, &absence));
}

bool idempotency_take_key(Idempotency *idempotency) {
  if (!idempotency->key)
    return true;
  const Idempotency *holder = NULL;
  LIST_FOREACH(holder, &holders, link) {
    if (strcmp(holder->key, idempotency->key) == 0)
      return false;
  }
  LIST_INSERT_HEAD(&holders, idempotency, link);
  idempotency->holds_key = true;
  return true;
}

bool idempotency_wait(Request *request, Step *retry) {
  return request_wait(request, &waiting_for_a_key, WAIT_FOREVER, retry);
}

void idempotency_release_key(Idempotency *idempotency) {
  if (!idempotency->holds_key)
    return;
  LIST_REMOVE(idempotency, link);
  idempotency->holds_key = false;
  wait_list_wake(&waiting_for_a_key);
}

static bool hash_spool(int spool, uint64_t *hash, Error *error) {
  uint64_t total = 0;
  if (!file_size(spool, &total, error))
    return false;
  char chunk[CHUNK_SIZE];
  for (uint64_t offset = 0; offset < total; offset += sizeof chunk) {
    size_t size = smaller(sizeof chunk, total - offset);
    if (!file_read_at(spool, offset, chunk, size, error))
      return false;
    *hash = XXH3_64bits_withSeed(chunk, size, *hash);
  }
  return true;
}

// It covers what the job would do, so the order of parameters, a form's boundary and the content
// encoding may differ between tries.
static bool take_fingerprint(Idempotency *idempotency, const NewJob *new_job, Error *error) {
  SCOPED(json_release)
  json_t *meaning =
      json_build(error, "[o, O?, s?, s?]", job_request_to_json(&new_job->request, error),
                 new_job->uploads, new_job->corpus_dir, new_job->input);
  char *text = json_dumps(meaning, JSON_COMPACT | JSON_SORT_KEYS);
  if (!text)
    return FAIL_MEMORY(error);
  uint64_t hash = XXH3_64bits(text, strlen(text));
  free(text);
  if (new_job->spool >= 0 && !hash_spool(new_job->spool, &hash, error))
    return false;
  (void)snprintf(idempotency->fingerprint, sizeof idempotency->fingerprint, "%016" PRIx64, hash);
  return true;
}

bool idempotency_find_job(Idempotency *idempotency, NewJob *new_job, JobRecord *record,
                          Error *error) {
  if (!idempotency->key)
    return true;
  if (!take_fingerprint(idempotency, new_job, error))
    return false;
  new_job->request.idempotency_key = idempotency->key;
  new_job->request.fingerprint = idempotency->fingerprint;
  idempotency->replayed = records_get_by_key(idempotency->key, record, error);
  if (!idempotency->replayed)
    return error->code == ERROR_NOT_FOUND;
  const char *first = record->request->fingerprint;
  return (first && strcmp(first, idempotency->fingerprint) == 0) ||
         FAIL(error, ERROR_KEY_REUSED,
              "the Idempotency-Key '%s' made job %s, which has other parameters or inputs; give "
              "each new request a key of its own",
              idempotency->key, record->id.text);
}

bool idempotency_start_job(Idempotency *idempotency, Request *request, const JobRecord *record,
                           Error *error) {
  idempotency_release_key(idempotency);
  return (idempotency->replayed ? reply_header(request, "Idempotent-Replayed", "true", error)
                                : scheduler_add(record, error)) &&
         reply_job_location(request, record->id, error);
}
