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
