// What the coordinator answers to runners' requests. These run on libnats' threads, and may block.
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
typedef bool Answer(const Question *question, Text *reply, Error *error);

Answer answer_hello, answer_claim, answer_parcel, answer_progress, answer_rows, answer_done,
    answer_leave;
