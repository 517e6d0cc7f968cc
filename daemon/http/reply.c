#include "daemon/http/reply.h"

#include "daemon/http/exchange.h"

bool reply_header(Request *request, const char *name, const char *value, Error *error) {
  if (!*value || strpbrk(value, "\r\n"))
    return FAIL(error, ERROR_INTERNAL, "the header %s is empty or holds a line break", name);
  Pair header = {text_of(name), text_of(value)};
  return arena_keep(&request->arena, &header.name, error) &&
         arena_keep(&request->arena, &header.value, error) &&
         ARRAY_PUSH(&exchange_of(request)->reply.headers, header, error);
}

void request_problem_extra(Request *request, json_t *members) {
  json_t **kept = &exchange_of(request)->reply.problem_members;
  if (*kept)
    (void)json_object_update_new(*kept, members); // The problem is worth sending without them.
  else
    *kept = members;
}

bool reply_bytes(Request *request, unsigned status, const char *content_type, Text bytes) {
  Exchange *exchange = exchange_of(request);
  exchange->reply.status = status;
  exchange->reply.content_type = content_type;
  exchange->reply.bytes = bytes;
  exchange->reply.stream = NULL;
  exchange->next = (Action){.kind = ACTION_REPLY};
  return true;
}

bool reply_empty(Request *request, unsigned status) {
  return reply_bytes(request, status, NULL, TEXT(""));
}

bool reply_print_json(json_t *document, Arena *arena, Text *body, Error *error) {
  SCOPED(json_release) json_t *owned = document;
  if (!owned)
    return FAIL_MEMORY(error);
  const char *printed = json_print(owned, arena, error);
  // The line end keeps a shell's prompt off the reply.
  const char *line = printed ? arena_printf(arena, error, "%s\n", printed) : NULL;
  if (line)
    *body = text_of(line);
  return line != NULL;
}

bool reply_json(Request *request, unsigned status, json_t *document, Error *error) {
  Text body = {0};
  return reply_print_json(document, &request->arena, &body, error) &&
         reply_bytes(request, status, "application/json", body);
}

static bool record_problem(Exchange *exchange, const Error *cause, Error *error) {
  const char *code = error_code_name(cause->code);
  unsigned status = error_code_status(cause->code);
  SCOPED(json_release)
  json_t *problem =
      json_build(error, "{s:s+, s:s, s:i, s:s, s:o}", "type", "urn:irstatd:problem:", code, "title",
                 error_code_title(cause->code), "status", (int)status, "code", code, "detail",
                 json_bytes(text_of(cause->message)));
  json_t *members = exchange->reply.problem_members;
  return problem && (!members || json_object_update_missing(problem, members) == 0) &&
         reply_json(&exchange->request, status, json_incref(problem), error);
}

void reply_problem(Request *request, const Error *error) {
  Exchange *exchange = exchange_of(request);
  exchange->error = *error;
  Error no_memory;
  if (record_problem(exchange, error, &no_memory))
    exchange->reply.content_type = "application/problem+json";
  else
    reply_empty(request, error_code_status(error->code));
}
