// Serving a job's result, for its own route and for /v1/analyze, and the tables derived from
// results.
#pragma once

#include "daemon/derived/derived.h"
#include "daemon/http/request.h"
#include "daemon/jobs/scheduler.h"

typedef struct {
  Text type; // Empty for the error table and the table of inputs.
  bool is_of_inputs;
  const char *media_type; // Of the reply.
  TableFormat format;
  Shape shape;
  bool allow_partial;
  JobStatus job;
  const JobResult *result;
  Derivation derivation;
} Download;

// The parameters of a download, ending with NULL.
extern const char *const download_parameters[];

void download_free(Download *download);
// Settles the format from the extension, the Accept header and what kind of result the type gives.
MUST_CHECK bool download_start(Download *download, const Request *request, Text type, Error *error);
MUST_CHECK bool download_set(Download *download, Arena *arena, Pair parameter, Error *error);
// An action, for a step on the loop. It takes over `request->state`.
MUST_CHECK bool download_send(Download *download, Request *request, JobId id, Error *error);
// An action, for a step on the loop. It runs `next` in LANE_DERIVE, and cancels the download's
// derivation if the client goes.
bool download_derive(Download *download, Request *request, Step *next);
// An action that replies with the table in the download's shape and format. It blocks.
MUST_CHECK bool download_reply(Download *download, Request *request, TableSource *table,
                               Error *error);
// Adds the failures and links to the problem that result_find gave. It takes over `partial_url`.
void result_explain_failure(Request *request, const JobRecord *job, Text type, json_t *partial_url,
                            const Error *error);
