// The files of this folder call each other in one direction: server.c, then router.c, upload.c and
// response.c, then exchange.c, then reply.c and request.c.
//
// This is the server's side of a request, private to daemon/http: it runs the steps, and is the one
// place that suspends and resumes connections.
//
// libmicrohttpd leaves a suspended connection alone, and a connection is suspended for as long as
// a step is away. Only an upload's writes and a stream's reads overlap with a live connection.
#pragma once

#include "analysis/base/array.h"
#include "analysis/base/json.h"
#include "daemon/http/linger.h"
#include "daemon/http/server.h"

#include <microhttpd.h>

// What the exchanges of one server share.
typedef struct {
  uv_loop_t *loop;
  const ServerSettings *settings;
  uv_idle_t *run_soon; // While it is active, libmicrohttpd runs on each turn of the loop.
  uv_idle_cb run;
  LIST_HEAD(, Exchange) open;
  Lingerers lingerers;
  bool stopping;
} Exchanges;

typedef enum {
  ACTION_NONE,
  ACTION_CONTINUE,
  ACTION_OFFLOAD,
  ACTION_WAIT,
  ACTION_READ_BODY,
  ACTION_REPLY
} ActionKind;

typedef struct {
  ActionKind kind;
  Step *step;
  Lane lane;
  WaitList *list;
  uint64_t timeout_ms;
} Action;

typedef struct {
  unsigned status;
  const char *content_type;
  Text bytes;
  struct Stream *stream; // In place of `bytes`.
  ARRAY(Pair) headers;
  json_t *problem_members;
} Reply;

typedef struct Exchange {
  Request request;
  const ServerSettings *settings;
  Exchanges *all;                    // Not to be used once `connection` is NULL.
  struct MHD_Connection *connection; // NULL once libmicrohttpd is done with the request.
  LIST_ENTRY(Exchange) among_open;
  LIST_ENTRY(Exchange) among_waiting;

  const char *method;
  const char *path; // As sent.
  Text authority;   // The "HOST[:PORT]" that the client asked for, or empty.
  bool is_http_1_0;
  const Route *route; // NULL until one has matched.
  Pairs captures;
  uint64_t arrived; // By clock_nanoseconds.

  Action next;
  Reply reply;
  Error error; // Why a problem document was sent, or a stream broke off.
  struct Upload *upload;

  Offload work;
  void (*work_done)(struct Exchange *);
  void (*work_function)(struct Exchange *);
  uv_timer_t timer; // For a wait's end, and for noticing that an uploader has gone.
  void (*departed)(void *context);
  void *departed_context;

  bool abandoned;   // The client went while the connection was suspended.
  bool started;     // The route's handler has been called.
  bool unread_body; // The client announced a body, and not all of it has been taken.
  bool suspended;
  bool waiting; // It is in a WaitList.
  bool working; // A pool thread has it, or soon will.
} Exchange;

static inline Exchange *exchange_of(const Request *request) {
  return (Exchange *)request;
}

// NULL when out of memory.
Exchange *exchange_open(Exchanges *all, struct MHD_Connection *connection, const char *method,
                        const char *target, const char *version);
// For when libmicrohttpd is done with it. It is freed once no pool thread has it.
void exchange_close(Exchange *exchange, bool delivered);

// Carries out recorded actions until one has to wait for something.
void exchange_drive(Exchange *exchange);
// Runs `work` on the pool, and then `done` on the loop unless the connection has closed meanwhile.
void exchange_offload(Exchange *exchange, Lane lane, void (*work)(Exchange *),
                      void (*done)(Exchange *));

// Only within a callback from libmicrohttpd.
void exchange_suspend(Exchange *exchange);
// Does nothing if it is not suspended.
void exchange_resume(Exchange *exchange);
int exchange_socket(const Exchange *exchange);

// For a suspended exchange whose client has gone. It tells the handler, and ends a wait. Call it
// again for as long as the exchange stays suspended, since a later step may begin another wait.
void exchange_abandon(Exchange *exchange);

// Ends all waits with a 503, and lets no other begin.
void exchanges_stop(Exchanges *all);
bool exchanges_any_suspended(const Exchanges *all);
