// Makes a request's Body from the bytes as they were sent: decodes, bounds, splits and stores them.
#pragma once

#include "daemon/http/server.h"

typedef struct BodyBuilder BodyBuilder;

// Judges the headers, and does not block. `announced_size` is 0 where it is not known.
MUST_CHECK BodyBuilder *body_builder_new(Request *request, const ServerSettings *settings,
                                         uint64_t announced_size, Error *error);

// The rest block.

// Checks the free space and opens the spool.
MUST_CHECK bool body_builder_begin(BodyBuilder *builder, Error *error);
// Takes bytes off `input`. A few may decode to very many, so it stops after a bounded amount of
// work, and clears `*drained` if it must be called again with what is left, be that nothing.
MUST_CHECK bool body_builder_feed(BodyBuilder *builder, Text *input, bool *drained, Error *error);
MUST_CHECK bool body_builder_finish(BodyBuilder *builder, Error *error);
