#include "daemon/http/request.h"

#include "daemon/http/exchange.h"
#include "daemon/http/header_value.h"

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

// libmicrohttpd has refused a length that is no number.
uint64_t request_body_size(const Request *request) {
  const char *length = request_header(request, "Content-Length");
  uint64_t size = 0;
  return length && !request_header(request, "Transfer-Encoding") &&
                 text_to_unsigned(text_trim(text_of(length)), &size)
             ? size
             : 0;
}

const char *request_content_coding(const Request *request) {
  const char *accepted = request_header(request, "Accept-Encoding");
  double zstd = header_quality(accepted, "zstd").quality;
  double gzip = header_quality(accepted, "gzip").quality;
  double best = zstd >= gzip ? zstd : gzip;
  if (best <= 0 || best < header_quality(accepted, "identity").quality)
    return NULL;
  return zstd >= gzip ? "zstd" : "gzip";
}

static bool names_tag(const char *header, const char *tag, bool takes_weak) {
  Text list = text_of(header);
  for (Text each; text_next(&list, ',', &each);) {
    each = text_trim(each);
    if (takes_weak)
      text_consume(&each, TEXT("W/"));
    if (text_is(each, "*") || (tag && text_is(each, tag)))
      return true;
  }
  return false;
}

bool request_check_tag(const Request *request, const char *tag, bool *is_known, Error *error) {
  const char *wanted = request_header(request, "If-Match");
  const char *known = request_header(request, "If-None-Match");
  *is_known = known && names_tag(known, tag, true);
  return !wanted || names_tag(wanted, tag, false) ||
         FAIL(error, ERROR_PRECONDITION_FAILED, "If-Match is %.200s, but the entity tag is %s",
              wanted, tag ? tag : "absent from this route");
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

static bool decode_form_text(Text encoded, Arena *arena, Text *decoded, Error *error) {
  char *text = arena_string(arena, encoded, error);
  if (!text)
    return false;
  for (char *plus = text; (plus = strchr(plus, '+'));)
    *plus = ' ';
  *decoded = (Text){text, MHD_http_unescape(text)};
  return true;
}

bool form_decode(Text form, Arena *arena, Pairs *pairs, Error *error) {
  size_t count = 0;
  for (Text rest = form, item; text_next(&rest, '&', &item);)
    count++;
  Pair *items = ARENA_NEW(arena, Pair, count, error);
  *pairs = (Pairs){items, 0};
  for (Text item, name; items && text_next(&form, '&', &item);) {
    if (!text_next(&item, '=', &name))
      continue;
    Pair *pair = &items[pairs->count++];
    if (!decode_form_text(name, arena, &pair->name, error) ||
        !decode_form_text(item, arena, &pair->value, error))
      return false;
  }
  return items != NULL;
}
