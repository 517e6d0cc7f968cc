// What runners ask of the coordinator, and its replies. These run on libnats' threads, and may
// block.
#pragma once

#include "analysis/base/json.h"
#include "daemon/options.h"

typedef struct {
  const Options *options;
  const json_t *document; // NULL for a request of raw bytes.
  Text subject;           // What follows the request's name in it.
  Text bytes;
  Arena *arena; // For the reply.
} Question;

// After a failure nothing is sent, and the runner asks again.
typedef bool Service(const Question *question, Text *reply, Error *error);

Service serve_hello, serve_claim, serve_parcel, serve_progress, serve_rows, serve_done, serve_leave;
