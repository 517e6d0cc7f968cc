#include "daemon/http/request.h"

#include "daemon/http/exchange.h"

Text request_capture(const Request *request, const char *name) {
  Pairs captures = exchange_of(request)->captures;
  for (size_t i = 0; i < captures.count; i++)
    if (text_is(captures.items[i].name, name))
      return captures.items[i].value;
  return TEXT("");
}

const char *request_header(const Request *request, const char *name) {
  return MHD_lookup_connection_value(exchange_of(request)->connection, MHD_HEADER_KIND, name);
}

bool request_knows_tag(const Request *request, const char *tag) {
  const char *known_tags = request_header(request, "If-None-Match");
  return known_tags && strstr(known_tags, tag);
}

void request_on_departure(Request *request, void (*departed)(void *context), void *context) {
  exchange_of(request)->departed = departed;
  exchange_of(request)->departed_context = context;
}

static bool record(Request *request, Action action) {
  exchange_of(request)->next = action;
  return true;
}

bool request_offload(Request *request, Lane lane, Step *next) {
  return record(request, (Action){.kind = ACTION_OFFLOAD, .step = next, .lane = lane});
}

bool request_continue(Request *request, Step *next) {
  return record(request, (Action){.kind = ACTION_CONTINUE, .step = next});
}

bool request_read_body(Request *request, Step *next) {
  return record(request, (Action){.kind = ACTION_READ_BODY, .step = next});
}

bool request_wait(Request *request, WaitList *list, uint64_t timeout_ms, Step *next) {
  return record(
      request, (Action){.kind = ACTION_WAIT, .step = next, .list = list, .timeout_ms = timeout_ms});
}
