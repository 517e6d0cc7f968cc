// Requests to one daemon, with their retries. This is the only user of libcurl.
#pragma once

#include "analysis/base/array.h"
#include "analysis/base/json.h"
#include "client/output.h"

typedef struct {
  const char *name;
  const char *value;    // For a file, its path.
  const char *filename; // Set for a file: the name that the daemon gets.
} Parameter;

typedef ARRAY(Parameter) Parameters;

// The first value of that name, or NULL.
const char *parameters_find(const Parameters *parameters, const char *name);
MUST_CHECK bool parameters_add(Parameters *parameters, const char *name, const char *value,
                               Error *error);
MUST_CHECK bool parameters_add_all(Parameters *parameters, const Parameters *more, Error *error);

typedef struct {
  const char *url;    // With no slash at its end.
  const char *socket; // A Unix socket to reach it through, or NULL.
  const char *token;  // Or NULL.
  bool is_private;    // No proxy is used, and a refused connection is not tried again.
  void *handle;
} Connection;

void connection_free(Connection *connection);

typedef struct {
  const char *method; // NULL for GET, or for POST if there is a form.
  const char *path;
  const Parameters *query;
  const Parameters *form; // It is sent with an Idempotency-Key.
  Output *output;         // Takes the body. Without one, the reply holds it.
  const char *activity;   // For the progress bar, while the daemon is silent.
  bool is_clearing_up;    // It is tried once, briefly, and also after an interruption.
} Request;

typedef struct {
  long status;
  Text body;
  const char *job; // The id in the Location header, or NULL.
  ARRAY(const char *) warnings;
  Arena arena;
} Reply;

void reply_free(Reply *reply);
// A problem document becomes the error, with its code and detail.
MUST_CHECK bool http_send(Connection *connection, Request request, Reply *reply, Error *error);
// The same for a reply of JSON, which lives in the arena.
MUST_CHECK json_t *http_json(Connection *connection, Request request, Arena *arena, Error *error);

// 32 random hexadecimal digits.
MUST_CHECK const char *random_word(Arena *arena, Error *error);
