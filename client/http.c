#include "client/http.h"

#include "analysis/base/clock.h"
#include "client/terminal.h"
#include "config.h"

#include <curl/curl.h>
#include <inttypes.h>
#include <sys/random.h>
#include <unistd.h>

enum { MOST_TRIES = 6, FIRST_PAUSE_MS = 250, LONGEST_PAUSE_MS = 30000, PAUSE_STEP_MS = 50 };
enum { CONNECT_SECONDS = 15, CLEARING_UP_SECONDS = 5, LARGEST_ERROR_BODY = MIB };

const char *parameters_find(const Parameters *parameters, const char *name) {
  for (size_t i = 0; i < parameters->count; i++)
    if (strcmp(parameters->items[i].name, name) == 0)
      return parameters->items[i].value;
  return NULL;
}

bool parameters_add(Parameters *parameters, const char *name, const char *value, Error *error) {
  return ARRAY_PUSH(parameters, ((Parameter){name, value, NULL}), error);
}

bool parameters_add_all(Parameters *parameters, const Parameters *more, Error *error) {
  for (size_t i = 0; i < more->count; i++)
    if (!ARRAY_PUSH(parameters, more->items[i], error))
      return false;
  return true;
}

void connection_free(Connection *connection) {
  curl_easy_cleanup(connection->handle);
  connection->handle = NULL;
}

void reply_free(Reply *reply) {
  array_free(&reply->warnings);
  arena_free(&reply->arena);
}

const char *random_word(Arena *arena, Error *error) {
  uint64_t words[2];
  if (getrandom(words, sizeof words, 0) == sizeof words)
    return arena_printf(arena, error, "%016" PRIx64 "%016" PRIx64, words[0], words[1]);
  FAIL_SYSTEM(error, "cannot get random bytes");
  return NULL;
}

typedef struct {
  CURL *handle;
  const Connection *connection;
  Request request;
  struct curl_slist *headers;
  curl_mime *form;
  Buffer body;
  uint64_t started;
  Error failure; // Of a callback.
  char cause[CURL_ERROR_SIZE];
} Transfer;

static void transfer_free(Transfer *transfer) {
  curl_easy_reset(transfer->handle);
  curl_slist_free_all(transfer->headers);
  curl_mime_free(transfer->form);
  buffer_free(&transfer->body);
}

static long status_of(const Transfer *transfer) {
  long status = 0;
  return curl_easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &status) ? 0 : status;
}

static const char *header_of(const Transfer *transfer, const char *name, size_t index) {
  struct curl_header *header = NULL;
  return curl_easy_header(transfer->handle, name, index, CURLH_HEADER, -1, &header) ? NULL
                                                                                    : header->value;
}

static bool is_problem(const Transfer *transfer) {
  const char *type = header_of(transfer, "Content-Type", 0);
  return type && text_starts_with(text_of(type), TEXT("application/problem+json"));
}

// A gate's 409 and 424 are reports, and no errors.
static bool is_answer(const Transfer *transfer) {
  long status = status_of(transfer);
  return status / 100 == 2 || ((status == 409 || status == 424) && !is_problem(transfer));
}

// ---- Callbacks

static size_t on_bytes(char *bytes, UNUSED size_t one, size_t size, void *context) {
  Transfer *transfer = context;
  bool is_wanted = is_answer(transfer);
  if (is_wanted && transfer->request.output)
    return output_write(transfer->request.output, (Text){bytes, size}, &transfer->failure) ? size
                                                                                           : 0;
  if (is_wanted || transfer->body.size < LARGEST_ERROR_BODY)
    buffer_append(&transfer->body, (Text){bytes, size});
  return buffer_check(&transfer->body, &transfer->failure) ? size : 0;
}

static int on_progress(void *context, UNUSED curl_off_t to_receive, curl_off_t received,
                       curl_off_t to_send, curl_off_t sent) {
  Transfer *transfer = context;
  if (sent < to_send)
    progress_show_steady("Uploading", (uint64_t)sent, (uint64_t)to_send, transfer->started);
  else if (transfer->request.activity && received == 0)
    progress_show((Progress){transfer->request.activity, .seconds_left = -1});
  return !transfer->request.is_clearing_up && !check_not_interrupted(&transfer->failure);
}

// ---- Setting up

static bool append_escaped(Buffer *url, char separator, const char *text, Error *error) {
  char *escaped = curl_easy_escape(NULL, text, 0);
  if (!escaped)
    return FAIL_MEMORY(error);
  buffer_printf(url, "%c%s", separator, escaped);
  curl_free(escaped);
  return true;
}

static bool set_url(Transfer *transfer, Error *error) {
  SCOPED(buffer_free) Buffer url = {0};
  const Parameters *query = transfer->request.query;
  buffer_printf(&url, "%s%s", transfer->connection->url, transfer->request.path);
  for (size_t i = 0; query && i < query->count; i++)
    if (!append_escaped(&url, i ? '&' : '?', query->items[i].name, error) ||
        !append_escaped(&url, '=', query->items[i].value, error))
      return false;
  const char *whole = buffer_string(&url, error);
  return whole && (!curl_easy_setopt(transfer->handle, CURLOPT_URL, whole) || FAIL_MEMORY(error));
}

static bool add_part(curl_mime *form, Parameter parameter, Error *error) {
  curl_mimepart *part = curl_mime_addpart(form);
  if (!part || curl_mime_name(part, parameter.name))
    return FAIL_MEMORY(error);
  if (!parameter.filename)
    return !curl_mime_data(part, parameter.value, CURL_ZERO_TERMINATED) || FAIL_MEMORY(error);
  if (access(parameter.value, R_OK) != 0)
    return FAIL_SYSTEM(error, "cannot read %s", parameter.value);
  return (!curl_mime_filedata(part, parameter.value) &&
          !curl_mime_filename(part, parameter.filename)) ||
         FAIL_MEMORY(error);
}

static bool set_form(Transfer *transfer, Arena *arena, Error *error) {
  const Parameters *form = transfer->request.form;
  const char *key = random_word(arena, error);
  const char *header = key ? arena_printf(arena, error, "Idempotency-Key: %s", key) : NULL;
  if (!header)
    return false;
  if (!(transfer->headers = curl_slist_append(NULL, header)) ||
      !(transfer->form = curl_mime_init(transfer->handle)))
    return FAIL_MEMORY(error);
  for (size_t i = 0; i < form->count; i++)
    if (!add_part(transfer->form, form->items[i], error))
      return false;
  return (!curl_easy_setopt(transfer->handle, CURLOPT_HTTPHEADER, transfer->headers) &&
          !curl_easy_setopt(transfer->handle, CURLOPT_MIME_OPTIONS, (long)CURLMIMEOPT_FORMESCAPE) &&
          !curl_easy_setopt(transfer->handle, CURLOPT_MIMEPOST, transfer->form)) ||
         FAIL_MEMORY(error);
}

static bool set_options(Transfer *transfer, Error *error) {
  const Connection *connection = transfer->connection;
  const char *authorities = getenv("CURL_CA_BUNDLE");
  long timeout = transfer->request.is_clearing_up ? CLEARING_UP_SECONDS : 0;
#define SET(option, value) (curl_easy_setopt(transfer->handle, CURLOPT_##option, value) == CURLE_OK)
  return (SET(ERRORBUFFER, transfer->cause) && SET(PROTOCOLS_STR, "http,https") &&
          SET(USERAGENT, "irstat/" PACKAGE_VERSION) && SET(NOSIGNAL, 1L) &&
          SET(CUSTOMREQUEST, transfer->request.method) && SET(TCP_KEEPALIVE, 1L) &&
          SET(CONNECTTIMEOUT, (long)CONNECT_SECONDS) && SET(TIMEOUT, timeout) &&
          SET(UNIX_SOCKET_PATH, connection->socket) && SET(WRITEFUNCTION, on_bytes) &&
          SET(WRITEDATA, transfer) && SET(XFERINFOFUNCTION, on_progress) &&
          SET(XFERINFODATA, transfer) && SET(NOPROGRESS, 0L) &&
          (connection->is_private || connection->socket ? SET(PROXY, "")
                                                        : SET(ACCEPT_ENCODING, "")) &&
          (!authorities || SET(CAINFO, authorities)) &&
          (!connection->token ||
           (SET(HTTPAUTH, CURLAUTH_BEARER) && SET(XOAUTH2_BEARER, connection->token)))) ||
         FAIL(error, ERROR_INTERNAL, "libcurl lacks a feature that is needed");
#undef SET
}

// ---- Sending

static bool may_pass(const Transfer *transfer, CURLcode code) {
  long status = status_of(transfer);
  if (status == 429 || status == 502 || status == 503 || status == 504)
    return true;
  return (code == CURLE_COULDNT_CONNECT && !transfer->connection->is_private) ||
         code == CURLE_SEND_ERROR || code == CURLE_RECV_ERROR || code == CURLE_GOT_NOTHING ||
         code == CURLE_PARTIAL_FILE || code == CURLE_OPERATION_TIMEDOUT ||
         code == CURLE_SEND_FAIL_REWIND || code == CURLE_HTTP2_STREAM;
}

static bool pause_before_retry(const Transfer *transfer, unsigned tries, Error *error) {
  curl_off_t asked = 0;
  if (curl_easy_getinfo(transfer->handle, CURLINFO_RETRY_AFTER, &asked) || asked < 0)
    asked = 0;
  uint64_t pause = larger(smaller((uint64_t)asked, LONGEST_PAUSE_MS / 1000) * 1000,
                          (uint64_t)FIRST_PAUSE_MS << (tries - 1));
  say("%s; trying again in %.2g s", error->message, (double)pause / 1000);
  for (uint64_t start = clock_nanoseconds(); milliseconds_since(start) < pause;) {
    if (!check_not_interrupted(error))
      return false;
    usleep(PAUSE_STEP_MS * 1000);
  }
  return true;
}

static bool fail_with_problem(const Transfer *transfer, Error *error) {
  SCOPED(json_release)
  json_t *problem = is_problem(transfer) ? json_parse(buffer_text(&transfer->body), error) : NULL;
  if (!problem)
    return FAIL(error, ERROR_UNAVAILABLE, "%s gave the status %ld, and not as irstatd would",
                transfer->connection->url, status_of(transfer));
  ErrorCode code = error_code_named(json_string_at(problem, "code"));
  if (code == ERROR_UNAUTHORIZED && !transfer->connection->token)
    return FAIL(error, code, "%s needs a token; set IRSTAT_TOKEN", transfer->connection->url);
  return FAIL(error, code, "%s", json_string_at(problem, "detail"));
}

static bool judge(const Transfer *transfer, CURLcode code, Error *error) {
  if (!error_check(&transfer->failure, error))
    return false;
  // A refusal may cut an upload short, and it is the better cause.
  if (status_of(transfer) >= 300 && !is_answer(transfer))
    return fail_with_problem(transfer, error);
  return code == CURLE_OK ||
         FAIL(error, ERROR_UNAVAILABLE, "%s: %s",
              transfer->connection->is_private ? "the private daemon" : transfer->connection->url,
              *transfer->cause ? transfer->cause : curl_easy_strerror(code));
}

static bool perform(Transfer *transfer, Error *error) {
  Output *output = transfer->request.output;
  for (unsigned tries = 1;; tries++) {
    transfer->body.size = 0;
    transfer->started = clock_nanoseconds();
    CURLcode code = curl_easy_perform(transfer->handle);
    if (judge(transfer, code, error))
      return true;
    if (tries == MOST_TRIES || transfer->request.is_clearing_up ||
        transfer->failure.code != ERROR_NONE || !may_pass(transfer, code) ||
        (output && !output_rewind(output)) || !pause_before_retry(transfer, tries, error))
      return false;
  }
}

static bool keep_reply(const Transfer *transfer, Reply *reply, Error *error) {
  reply->status = status_of(transfer);
  reply->body = buffer_text(&transfer->body);
  const char *value = header_of(transfer, "Location", 0);
  if (value && !(reply->job = arena_string(&reply->arena, text_basename(text_of(value)), error)))
    return false;
  for (size_t i = 0; (value = header_of(transfer, "Irstat-Warning", i)); i++)
    if (!(value = arena_string(&reply->arena, text_of(value), error)) ||
        !ARRAY_PUSH(&reply->warnings, value, error))
      return false;
  return arena_keep(&reply->arena, &reply->body, error);
}

bool http_send(Connection *connection, Request request, Reply *reply, Error *error) {
  if (!connection->handle && !(connection->handle = curl_easy_init()))
    return FAIL(error, ERROR_INTERNAL, "libcurl does not start");
  SCOPED(transfer_free)
  Transfer transfer = {connection->handle, connection, .request = request};
  return set_options(&transfer, error) && set_url(&transfer, error) &&
         (!request.form || set_form(&transfer, &reply->arena, error)) &&
         perform(&transfer, error) && keep_reply(&transfer, reply, error);
}

json_t *http_json(Connection *connection, Request request, Arena *arena, Error *error) {
  SCOPED(reply_free) Reply reply = {0};
  if (!http_send(connection, request, &reply, error))
    return NULL;
  json_t *document = json_parse(reply.body, error);
  if (!document)
    FAIL_WITHIN(error, "the reply of %s%s", connection->url, request.path);
  return document ? json_adopt(arena, document, error) : NULL;
}
