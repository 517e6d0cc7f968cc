// The actions that answer a request. A step may use them on the loop or on a pool thread.
#pragma once

#include "analysis/base/buffer.h"
#include "analysis/base/json.h"
#include "daemon/http/request.h"

// Adds a header to the reply, be it a problem document or not. Both strings are copied.
MUST_CHECK bool reply_header(Request *request, const char *name, const char *value, Error *error);
// Takes over an object, whose members join the problem document if a step fails. The NULL of a
// failed constructor adds nothing.
void request_problem_extra(Request *request, json_t *members);

// Takes over `document`. The NULL of a failed constructor fails as a lack of memory.
MUST_CHECK bool reply_json(Request *request, unsigned status, json_t *document, Error *error);
// The body that reply_json would send. It takes over `document` in the same way.
MUST_CHECK bool reply_print_json(json_t *document, Arena *arena, Text *body, Error *error);

// Records a problem document (RFC 9457) in place of any other action, and keeps the headers. The
// server calls it for a step that fails.
void reply_problem(Request *request, const Error *error);

// The rest return true, and copy nothing: what they get must be static or in the request's arena.

bool reply_bytes(Request *request, unsigned status, const char *content_type, Text bytes);
bool reply_empty(Request *request, unsigned status);

// Appends about STREAM_CHUNK_SIZE bytes to `out`, and sets `*done` with the last of them. The
// server checks `out` for failed allocations.
typedef bool StreamFill(void *context, Buffer *out, bool *done, Error *error);

enum { STREAM_CHUNK_SIZE = 256 * KIB };

// A 200 whose body comes from `fill`, called on LANE_DISK, one call at a time, until it is done or
// the client has gone. It is compressed as request_content_coding says. A failure in the first
// chunk gives a problem document; a later one breaks the connection, so that the client cannot take
// a part for the whole.
MUST_CHECK bool reply_stream(Request *request, const char *content_type, StreamFill *fill,
                             void *context, Error *error);
