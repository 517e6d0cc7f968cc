// The HTTP server, which runs on the caller's event loop.
#pragma once

#include "daemon/http/request.h"

// What a token must allow. Each of the last three includes those before it.
typedef enum { SCOPE_BY_METHOD, SCOPE_PUBLIC, SCOPE_READ, SCOPE_WRITE } Scope;

typedef struct {
  const char *method;   // A GET route answers HEAD too.
  const char *pattern;  // "/v1/jobs/{id}/results/{type}"; a {name} stands for a whole segment.
  Step *handler;        // The first step, run on the loop.
  bool takes_extension; // The last segment may end in ".csv" or the like.
  bool takes_body;      // A POST route that answers PUT too, which is what `curl -T` sends.
  bool has_tag;         // The handler gives an ETag, and calls request_check_tag itself.
  Scope scope;          // Read it with route_scope.
} Route;

// A route that names no scope is never public: a GET needs `read`, and any other method `write`.
static inline Scope route_scope(const Route *route) {
  if (route->scope != SCOPE_BY_METHOD)
    return route->scope;
  return strcmp(route->method, "GET") == 0 ? SCOPE_READ : SCOPE_WRITE;
}

typedef struct {
  const char *listen; // "HOST:PORT" or "[IPV6]:PORT". Port 0 picks a free one.
  struct Access *access;
  const Route *routes; // The first that matches wins.
  size_t route_count;
  void *application; // Handed to every step as request->application.
  const char *spool_directory;
  uint64_t max_upload;    // Bytes of a body, both as sent and as decoded.
  uint64_t max_field;     // Bytes of a JSON body or of a form field.
  uint64_t min_free_disk; // Bodies are refused that would leave fewer bytes free.
  unsigned idle_timeout_seconds;
  unsigned max_connections; // Each takes a descriptor, and an upload takes a second.
} ServerSettings;

typedef struct Server Server;

// Call offload_start first. The settings are borrowed until the loop has ended.
MUST_CHECK Server *server_start(uv_loop_t *loop, const ServerSettings *settings, Error *error);
// The bound address, as "127.0.0.1:8734" or "[::1]:8734".
const char *server_address(const Server *server);
// Stops listening, answers waiting requests with 503, and drops unfinished uploads and streams.
// Steps on the pool run to their end; then the server frees itself and lets the loop end.
void server_stop(Server *server);
