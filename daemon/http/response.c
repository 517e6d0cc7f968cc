#include "daemon/http/response.h"

#include "daemon/http/reply.h"
#include "daemon/http/stream.h"

static const char retry_after_seconds[] = "5";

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

void response_set_problem(Exchange *exchange, const Error *error) {
  exchange->error = *error;
  Error no_memory;
  if (record_problem(exchange, error, &no_memory))
    exchange->reply.content_type = "application/problem+json";
  else
    reply_empty(&exchange->request, error_code_status(error->code));
}

static bool add_header(struct MHD_Response *response, const char *name, const char *value) {
  return MHD_add_response_header(response, name, value) == MHD_YES;
}

static bool add_headers(const Exchange *exchange, struct MHD_Response *response) {
  const Reply *reply = &exchange->reply;
  for (size_t i = 0; i < reply->headers.count; i++)
    if (!add_header(response, reply->headers.items[i].name.data,
                    reply->headers.items[i].value.data))
      return false;
  bool needs_retry_after = (reply->status == MHD_HTTP_TOO_MANY_REQUESTS ||
                            reply->status == MHD_HTTP_SERVICE_UNAVAILABLE) &&
                           !MHD_get_response_header(response, "Retry-After");
  return add_header(response, "X-Content-Type-Options", "nosniff") &&
         (!reply->content_type || add_header(response, "Content-Type", reply->content_type)) &&
         (!needs_retry_after || add_header(response, "Retry-After", retry_after_seconds)) &&
         (!exchange->all->stopping || add_header(response, "Connection", "close"));
}

bool response_queue(Exchange *exchange) {
  const Reply *reply = &exchange->reply;
  struct MHD_Response *response =
      reply->stream ? stream_response(exchange)
                    : MHD_create_response_from_buffer(reply->bytes.size, (void *)reply->bytes.data,
                                                      MHD_RESPMEM_PERSISTENT);
  if (!response)
    return false;
  bool queued = add_headers(exchange, response) &&
                MHD_queue_response(exchange->connection, reply->status, response) == MHD_YES;
  MHD_destroy_response(response);
  return queued;
}
