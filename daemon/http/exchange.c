#include "daemon/http/exchange.h"

#include "analysis/base/clock.h"
#include "analysis/base/file.h"
#include "daemon/http/reply.h"
#include "daemon/http/request_report.h"

#include <stdlib.h>
#include <strings.h>

// A target may be a whole URL, whose host then counts in place of the Host header.
static void read_target(Exchange *exchange, const char *target) {
  const char *host = request_header(&exchange->request, "Host");
  exchange->authority = text_of(host ? host : "");
  exchange->path = target;
  if (strncasecmp(target, "http://", strlen("http://")) != 0 &&
      strncasecmp(target, "https://", strlen("https://")) != 0)
    return;
  const char *authority = strstr(target, "//") + 2;
  exchange->authority = (Text){authority, strcspn(authority, "/")};
  exchange->path = authority[exchange->authority.size] ? authority + exchange->authority.size : "/";
}

Exchange *exchange_open(Exchanges *all, struct MHD_Connection *connection, const char *method,
                        const char *target, const char *version) {
  Exchange *exchange = calloc(1, sizeof *exchange);
  if (!exchange)
    return NULL;
  exchange->request.application = all->settings->application;
  exchange->request.extension = TEXT("");
  exchange->request.body.spool = -1;
  exchange->settings = all->settings;
  exchange->all = all;
  exchange->connection = connection;
  exchange->method = method;
  read_target(exchange, target);
  exchange->is_http_1_0 = strcmp(version, MHD_HTTP_VERSION_1_0) == 0;
  exchange->arrived = clock_nanoseconds();
  exchange->unread_body = request_header(&exchange->request, "Transfer-Encoding") ||
                          request_body_size(&exchange->request) > 0;
  (void)uv_timer_init(all->loop, &exchange->timer); // It cannot fail.
  exchange->timer.data = exchange;
  LIST_INSERT_HEAD(&all->open, exchange, among_open);
  return exchange;
}

static void close_spool(void *context) {
  Exchange *exchange = context;
  file_close(&exchange->request.body.spool);
}

static void on_timer_closed(uv_handle_t *timer) {
  Exchange *exchange = timer->data;
  arena_free(&exchange->request.arena);
  array_free(&exchange->reply.headers);
  json_decref(exchange->reply.problem_members);
  // Closing a large file that has no name frees its blocks, which takes a while.
  if (exchange->request.body.spool >= 0)
    offload(&exchange->work, LANE_DISK, close_spool, free, exchange);
  else
    free(exchange);
}

static void release(Exchange *exchange) {
  uv_close((uv_handle_t *)&exchange->timer, on_timer_closed);
}

static bool is_deriving(const Exchange *exchange) {
  return exchange->working && exchange->work.lane == LANE_DERIVE;
}

static void announce_departure(Exchange *exchange) {
  void (*departed)(void *) = exchange->departed;
  exchange->departed = NULL;
  if (departed)
    departed(exchange->departed_context);
  if (departed && is_deriving(exchange))
    offload_hurry(&exchange->work);
}

void exchange_close(Exchange *exchange, bool delivered) {
  if (!delivered)
    announce_departure(exchange);
  request_report(exchange, delivered);
  if (delivered && exchange->unread_body)
    linger_start(&exchange->all->lingerers, exchange->all->loop, exchange_socket(exchange));
  LIST_REMOVE(exchange, among_open);
  (void)uv_timer_stop(&exchange->timer);
  exchange->connection = NULL;
  if (!exchange->working)
    release(exchange);
}

int exchange_socket(const Exchange *exchange) {
  return MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
      ->connect_fd;
}

void exchange_suspend(Exchange *exchange) {
  if (!exchange->suspended)
    MHD_suspend_connection(exchange->connection);
  exchange->suspended = true;
}

void exchange_resume(Exchange *exchange) {
  if (!exchange->suspended)
    return;
  exchange->suspended = false;
  MHD_resume_connection(exchange->connection);
  (void)uv_idle_start(exchange->all->run_soon, exchange->all->run);
}

static void on_work(void *context) {
  Exchange *exchange = context;
  exchange->work_function(exchange);
}

static void on_work_done(void *context) {
  Exchange *exchange = context;
  exchange->working = false;
  if (exchange->connection)
    exchange->work_done(exchange);
  else
    release(exchange);
}

void exchange_offload(Exchange *exchange, Lane lane, void (*work)(Exchange *),
                      void (*done)(Exchange *)) {
  exchange->working = true;
  exchange->work_function = work;
  exchange->work_done = done;
  offload(&exchange->work, lane, on_work, on_work_done, exchange);
}

static void run_step(Exchange *exchange) {
  Step *step = exchange->next.step;
  exchange->next = (Action){0};
  Error error = {.code = ERROR_INTERNAL, .message = "a step failed and gave no cause"};
  if (!step(&exchange->request, &error)) {
    reply_problem(&exchange->request, &error);
  } else if (exchange->next.kind == ACTION_NONE) {
    error_set(&error, ERROR_INTERNAL, "a step ended with no action");
    reply_problem(&exchange->request, &error);
  }
}

static bool refuse_while_stopping(UNUSED Request *request, Error *error) {
  return FAIL(error, ERROR_UNAVAILABLE, "the daemon is stopping");
}

static void leave_wait_list(Exchange *exchange) {
  if (exchange->waiting)
    LIST_REMOVE(exchange, among_waiting);
  exchange->waiting = false;
}

static void on_wait_over(uv_timer_t *timer) {
  Exchange *exchange = timer->data;
  leave_wait_list(exchange);
  exchange->next.kind = ACTION_CONTINUE;
  exchange_drive(exchange);
}

static void wake(Exchange *exchange) {
  leave_wait_list(exchange);
  (void)uv_timer_start(&exchange->timer, on_wait_over, 0, 0);
}

void wait_list_wake(WaitList *list) {
  while (!LIST_EMPTY(list))
    wake(LIST_FIRST(list));
}

static void start_waiting(Exchange *exchange) {
  exchange->waiting = true;
  LIST_INSERT_HEAD(exchange->next.list, exchange, among_waiting);
  if (exchange->next.timeout_ms != WAIT_FOREVER)
    (void)uv_timer_start(&exchange->timer, on_wait_over, exchange->next.timeout_ms, 0);
}

void exchange_drive(Exchange *exchange) {
  for (;;) {
    switch (exchange->next.kind) {
    case ACTION_CONTINUE:
      run_step(exchange);
      break;
    case ACTION_OFFLOAD:
      exchange_offload(exchange, exchange->next.lane, run_step, exchange_drive);
      return;
    case ACTION_WAIT:
      if (!exchange->all->stopping) {
        start_waiting(exchange);
        return;
      }
      request_continue(&exchange->request, refuse_while_stopping);
      break;
    default: // Bodies and replies pass through libmicrohttpd's callback.
      exchange_resume(exchange);
      return;
    }
  }
}

void exchange_abandon(Exchange *exchange) {
  exchange->abandoned = true;
  if (exchange->waiting && !exchange->request.must_finish) {
    leave_wait_list(exchange);
    (void)uv_timer_stop(&exchange->timer);
    exchange->next = (Action){0};
    exchange_resume(exchange);
  }
  announce_departure(exchange);
}

void exchanges_stop(Exchanges *all) {
  all->stopping = true;
  for (Exchange *each = LIST_FIRST(&all->open); each; each = LIST_NEXT(each, among_open)) {
    if (each->waiting) {
      each->next.step = refuse_while_stopping;
      wake(each);
    }
    if (is_deriving(each)) // It could otherwise hold up the stop for the whole time limit.
      announce_departure(each);
  }
}

bool exchanges_any_suspended(const Exchanges *all) {
  for (Exchange *each = LIST_FIRST(&all->open); each; each = LIST_NEXT(each, among_open))
    if (each->suspended)
      return true;
  return false;
}
