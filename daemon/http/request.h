// A request as handlers see it, and the steps that answer it.
//
// A step either returns false, and the server answers with a problem document, or ends in exactly
// one action: a reply (see reply.h) or one of the four functions below that name the next step.
// An action is only recorded, and happens once the step has returned:
//
//   return request_offload(request, LANE_DISK, store_job);
//
// One step of a request runs at a time, and a step that was named runs even if the client has
// gone. There are two exceptions: a body that is refused or never arrives, and a wait, which ends
// without its step when the client goes or the server stops. Hand whatever must be released in any
// case to the arena.
#pragma once

#include "analysis/base/arena.h"
#include "daemon/exec/offload.h"

#include <sys/queue.h>

// Every Text in this file ends in NUL.
typedef struct {
  Text name;
  Text value;
} Pair;

// In the order sent, with repeats.
typedef struct {
  const Pair *items;
  size_t count;
} Pairs;

typedef struct {
  Text field;      // Empty for a raw body.
  Text name;       // As the client sent it, "../" and all. Empty for a raw body.
  uint64_t offset; // In the spool.
  uint64_t size;
} BodyFile;

typedef enum { BODY_RAW, BODY_JSON, BODY_MULTIPART } BodyKind;

// A body with its Content-Encoding undone.
typedef struct {
  BodyKind kind;
  Text json;    // Of BODY_JSON, not yet parsed.
  Pairs fields; // The parts that have no file name. Values may hold any bytes.
  // BODY_RAW has exactly one, of size 0 if the request has no body.
  const BodyFile *files;
  size_t file_count;
  // The files end to end, in a file with no name that the request closes. It has not been synced.
  // To keep it, give it a name with linkat. It is -1 for BODY_JSON.
  int spool;
  uint64_t spool_size;
} Body;

typedef struct {
  Arena arena;       // Freed on the loop, once the reply has been sent and no step is running.
  void *state;       // The handler's own; NULL at first.
  void *application; // From ServerSettings.
  Text extension;    // "csv" for a path that ends in ".csv", or empty. Any word can come.
  Pairs query;       // Decoded, UTF-8 and free of NUL. A bare key has an empty value.
  Body body;         // Set for the step that request_read_body names, and those after it.
  bool must_finish;  // A step on the loop sets it if the waits must go on without the client.
} Request;

typedef bool Step(Request *request, Error *error);

// Splits and decodes application/x-www-form-urlencoded text.
MUST_CHECK bool form_decode(Text form, Arena *arena, Pairs *pairs, Error *error);

// What stood for {name} in the route's pattern: decoded, UTF-8 and free of NUL, but it may hold a
// slash. Empty if the pattern has no such name.
Text request_capture(const Request *request, const char *name);
// The first header of this name, in any case, or NULL.
const char *request_header(const Request *request, const char *name);
// The size that the headers announce for the body, or 0 if they give none.
uint64_t request_body_size(const Request *request);
// "zstd" or "gzip", whichever Accept-Encoding prefers, or NULL for no compression.
const char *request_content_coding(const Request *request);
// Fails if If-Match rules out this entity tag, which has its quotes, or is NULL for a resource with
// none. `*is_known` tells whether If-None-Match names it.
MUST_CHECK bool request_check_tag(const Request *request, const char *tag, bool *is_known,
                                  Error *error);

// From a step on the loop only. If the client goes before it has the whole reply, `departed` is
// called once, on the loop, within a second, and before the arena is freed. A step may be running
// on the pool at that moment: `departed` should make it return soon, because the connection is held
// until it does. A later call replaces the function, and NULL removes it.
void request_on_departure(Request *request, void (*departed)(void *context), void *context);

// The actions all return true.

// Runs `next` on a pool thread.
bool request_offload(Request *request, Lane lane, Step *next);
// Runs `next` on the loop.
bool request_continue(Request *request, Step *next);
// Receives the body and then runs `next` on the loop; at most once for a request. A client that
// sent "Expect: 100-continue" holds the body back until now, so refuse what can be refused first.
bool request_read_body(Request *request, Step *next);

// Requests that wait for one event. A zeroed list is empty. It must not move while it has any.
typedef LIST_HEAD(WaitList, Exchange) WaitList;

#define WAIT_FOREVER UINT64_MAX

// From a step on the loop only. Runs `next` on the loop, when the list is woken or the time is up.
bool request_wait(Request *request, WaitList *list, uint64_t timeout_ms, Step *next);
// On the loop only. It empties the list, which may then be freed. The steps run on a later turn of
// the loop, never inside this call, so they must look up afresh whatever they waited for.
void wait_list_wake(WaitList *list);
