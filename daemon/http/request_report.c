#include "daemon/http/request_report.h"

#include "analysis/base/clock.h"
#include "daemon/log.h"
#include "daemon/metrics.h"

#include <inttypes.h>
#include <stdlib.h>

// 499 is what web servers log for a client that left before there was an answer.
enum { STATUS_CLIENT_LEFT = 499, STATUS_LIMIT = 600, LABELS_SIZE = 192 };

// Labels come from the route table and never from the request, which bounds their number.
typedef struct RouteFigures {
  const Route *route; // NULL for the requests that reached none.
  char labels[LABELS_SIZE];
  int64_t by_status[STATUS_LIMIT];
  Histogram durations;
  struct RouteFigures *next;
} RouteFigures;

static RouteFigures *all_figures;

static void write_counts(const Metric *metric, Buffer *out) {
  for (const RouteFigures *figures = all_figures; figures; figures = figures->next) {
    for (unsigned status = 0; status < STATUS_LIMIT; status++) {
      if (figures->by_status[status] == 0)
        continue;
      char labels[LABELS_SIZE + sizeof ",status=\"000\""];
      (void)snprintf(labels, sizeof labels, "%s,status=\"%u\"", figures->labels, status);
      metric_write_sample(metric, labels, figures->by_status[status], out);
    }
  }
}

static void write_durations(const Metric *metric, Buffer *out) {
  for (const RouteFigures *figures = all_figures; figures; figures = figures->next)
    metric_write_histogram(metric, figures->labels, &figures->durations, out);
}

METRIC(requests, METRIC_COUNTER, "irstatd_http_requests_total", "Requests that have ended",
       .write = write_counts);
METRIC(durations, METRIC_HISTOGRAM, "irstatd_http_request_duration_seconds",
       "From a request's headers to the end of its reply", .write = write_durations);

static const char *pattern_of(const Route *route) {
  return route ? route->pattern : "none";
}

// NULL when out of memory.
static RouteFigures *figures_of(const Route *route) {
  RouteFigures **place = &all_figures;
  while (*place && (*place)->route != route)
    place = &(*place)->next;
  if (!*place && (*place = calloc(1, sizeof **place))) {
    (*place)->route = route;
    (void)snprintf((*place)->labels, LABELS_SIZE, "method=\"%s\",route=\"%s\"",
                   route ? route->method : "any", pattern_of(route));
  }
  return *place;
}

// The query and the headers stay out of it, since that is where a client would put a token.
static void log_request(const Exchange *exchange, unsigned status, uint64_t microseconds,
                        bool delivered) {
  const Error *error = &exchange->error;
  bool failed = error->code != ERROR_NONE && !exchange->abandoned;
  bool our_fault = failed && error_code_status(error->code) >= MHD_HTTP_INTERNAL_SERVER_ERROR;
  const LogField fields[] = {
      {"event", .text = "request"},
      {"method", .text = exchange->method},
      {"path", .text = exchange->path},
      {"route", .text = pattern_of(exchange->route)},
      {"status", .number = status},
      {"duration_us", .number = (int64_t)microseconds},
      {failed ? "code" : NULL, .text = failed ? error_code_name(error->code) : NULL},
      {0}};
  log_event(our_fault ? LOG_LEVEL_ERROR : LOG_LEVEL_INFO, fields,
            "%.20s %.500s %u %" PRIu64 ".%03u ms%s%s%s", exchange->method, exchange->path, status,
            microseconds / 1000, (unsigned)(microseconds % 1000),
            delivered ? "" : ", connection lost", failed ? ": " : "", failed ? error->message : "");
}

void request_report(const Exchange *exchange, bool delivered) {
  bool answered = exchange->next.kind == ACTION_REPLY && !exchange->abandoned;
  unsigned status = answered ? exchange->reply.status : STATUS_CLIENT_LEFT;
  uint64_t microseconds = (clock_nanoseconds() - exchange->arrived) / 1000;
  RouteFigures *figures = figures_of(exchange->route);
  if (figures && status < STATUS_LIMIT) {
    figures->by_status[status]++;
    histogram_observe(&figures->durations, microseconds);
  }
  log_request(exchange, status, microseconds, delivered);
}
