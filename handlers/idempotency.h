// Idempotency-Key: a request that is sent again gets the job that it made the first time.
//
// The key and a fingerprint of the request are stored in the job's own row, so they are as durable
// as the job and go with it.
#pragma once

#include "daemon/http/request.h"
#include "daemon/jobs/admission.h"

typedef struct Idempotency {
  const char *key; // NULL if the request has none.
  bool replayed;   // The job is an earlier request's, so it must not be started again.
  char fingerprint[sizeof "0123456789abcdef"];
  bool holds_key;
  LIST_ENTRY(Idempotency) link;
} Idempotency;

MUST_CHECK bool idempotency_read(Idempotency *idempotency, const Request *request, Error *error);
// Like scheduler_check_room, but a retry needs no room.
MUST_CHECK bool idempotency_check_room(const Idempotency *idempotency, Error *error);

// One request at a time holds a key, from before admission until the job has been started. If the
// key cannot be taken, idempotency_wait runs `retry` once it may be free. All on the loop.
bool idempotency_take_key(Idempotency *idempotency);
bool idempotency_wait(Request *request, Step *retry);
void idempotency_release_key(Idempotency *idempotency);

// If the key has a job, this gives it and sets `replayed`. If not, it notes the key in the new job,
// which the caller then stores. It blocks.
MUST_CHECK bool idempotency_find_job(Idempotency *idempotency, NewJob *new_job, JobRecord *record,
                                     Error *error);
// Afterwards, on the loop: releases the key, starts the job if it is new, and names it in the
// reply.
MUST_CHECK bool idempotency_start_job(Idempotency *idempotency, Request *request,
                                      const JobRecord *record, Error *error);
