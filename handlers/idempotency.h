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
  bool holds_key;
  LIST_ENTRY(Idempotency) link;
} Idempotency;

MUST_CHECK bool idempotency_read(Idempotency *idempotency, const Request *request, Error *error);
// Like scheduler_check_room, but a retry needs no room.
MUST_CHECK bool idempotency_check_room(const Idempotency *idempotency, Error *error);

// Requests with one key take turns, from before admission until the job has been started. If the
// key cannot be taken, idempotency_wait runs `retry` once it may be free. All on the loop.
bool idempotency_take_key(Idempotency *idempotency);
bool idempotency_wait(Request *request, Step *retry);
void idempotency_release_key(Idempotency *idempotency);

// Like admission_store_job, but it gives the key's job if there is one.
MUST_CHECK bool idempotency_store_job(Idempotency *idempotency, const NewJob *new_job,
                                      const Options *options, JobRecord *record, Error *error);
// Afterwards, on the loop: releases the key, starts the job if it is new, and names it in the
// reply.
MUST_CHECK bool idempotency_start_job(Idempotency *idempotency, Request *request,
                                      const JobRecord *record, Error *error);
