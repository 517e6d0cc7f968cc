// What several handlers need.
#pragma once

#include "daemon/http/reply.h"
#include "daemon/store/record.h"

// Makes `request->state`: zeroed, and passed to `release` (optional) when the request is over.
MUST_CHECK void *state_new(Request *request, size_t size, void (*release)(void *), Error *error);

// `names` ends with NULL. Any other parameter in the query is an error that offers the nearest.
MUST_CHECK bool query_allow_only(const Request *request, const char *const *names, Error *error);
MUST_CHECK bool query_allow_none(const Request *request, Error *error);
MUST_CHECK bool fail_unknown_parameter(Text name, const char *const *names, Error *error);

MUST_CHECK bool captured_job_id(const Request *request, JobId *id, Error *error);
MUST_CHECK bool reply_job_location(Request *request, JobId id, Error *error);
// Runs `next` on the loop once the job has ended or the time is up; at once if it is not running.
MUST_CHECK bool wait_for_job(Request *request, JobId id, uint64_t timeout_ms, Step *next,
                             Error *error);
