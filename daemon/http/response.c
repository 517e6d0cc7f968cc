#include "daemon/http/response.h"

#include "analysis/base/file.h"
#include "daemon/http/content_encoder.h"
#include "daemon/http/reply.h"
#include "daemon/http/spool.h"

static const char retry_after_seconds[] = "5";

enum { SEND_BLOCK_SIZE = 64 * KIB };

// A reply of unknown length. A pool thread fills one chunk while the loop sends another.
typedef struct Stream {
  StreamFill *fill;
  void *context;
  const char *content_type;
  ContentEncoder *encoder; // NULL if the body is sent as it is.
  Body whole;              // For HTTP/1.0, the file in which the body is gathered.
  Buffer sending;
  size_t sent;
  // A pool thread has these while the exchange is working.
  Buffer plain;
  Buffer next;
  bool done;
  bool failed;
  Error error;
} Stream;

static void stream_free(void *resource) {
  Stream *stream = resource;
  buffer_free(&stream->sending);
  buffer_free(&stream->plain);
  buffer_free(&stream->next);
  file_close(&stream->whole.spool);
}

static bool fill_next(Stream *stream, Error *error) {
  Buffer *plain = stream->encoder ? &stream->plain : &stream->next;
  while (!stream->done && stream->next.size < STREAM_CHUNK_SIZE / 2) {
    stream->plain.size = 0;
    if (!stream->fill(stream->context, plain, &stream->done, error) ||
        !buffer_check(plain, error) ||
        (stream->encoder &&
         !content_encode(stream->encoder, buffer_text(plain), stream->done, &stream->next, error)))
      return false;
  }
  return true;
}

static bool reply_with_stream(Request *request, Stream *stream, Error *error) {
  reply_bytes(request, MHD_HTTP_OK, stream->content_type, buffer_text(&stream->next));
  exchange_of(request)->reply.stream = stream->done && stream->whole.spool < 0 ? NULL : stream;
  return !stream->encoder ||
         reply_header(request, "Content-Encoding", request_content_coding(request), error);
}

static bool gather_chunk(Request *request, Error *error);

static bool gather_if_wanted(Request *request, Error *error) {
  const Exchange *exchange = exchange_of(request);
  if (exchange->abandoned || exchange->all->stopping)
    return FAIL(error, ERROR_UNAVAILABLE, "the daemon is stopping");
  return request_offload(request, LANE_DISK, gather_chunk);
}

// HTTP/1.0 has no chunks, so only a Content-Length lets a client tell a cut body from a whole one.
static bool gather_chunk(Request *request, Error *error) {
  Stream *stream = exchange_of(request)->reply.stream;
  Spool spool = {exchange_of(request)->settings, &stream->whole, stream->whole.spool_size};
  if ((stream->whole.spool < 0 && !spool_open(&spool, error)) || !fill_next(stream, error) ||
      !spool_check_room(&spool, stream->next.size, error) ||
      !spool_append(&spool, buffer_text(&stream->next), error))
    return FAIL_WITHIN(error, "gathering the reply for HTTP/1.0");
  stream->next.size = 0;
  return stream->done ? reply_with_stream(request, stream, error)
                      : request_continue(request, gather_if_wanted);
}

static bool fill_first(Request *request, Error *error) {
  Stream *stream = exchange_of(request)->reply.stream;
  if (!fill_next(stream, error))
    return false;
  return !stream->done && exchange_of(request)->is_http_1_0
             ? gather_chunk(request, error)
             : reply_with_stream(request, stream, error);
}

bool reply_stream(Request *request, const char *content_type, StreamFill *fill, void *context,
                  Error *error) {
  Stream *stream = ARENA_NEW(&request->arena, Stream, 1, error);
  if (!stream)
    return false;
  *stream = (Stream){fill, context, content_type, .whole.spool = -1};
  const char *coding = request_content_coding(request);
  if (!arena_adopt(&request->arena, stream, stream_free, error) ||
      (coding && !(stream->encoder = content_encoder_new(&request->arena, coding, error))))
    return false;
  exchange_of(request)->reply.stream = stream;
  return request_offload(request, LANE_DISK, fill_first);
}

static void prefetch(Exchange *exchange) {
  Stream *stream = exchange->reply.stream;
  stream->failed = !fill_next(stream, &stream->error);
}

static void take_next(Exchange *exchange, Stream *stream) {
  Buffer spent = stream->sending;
  spent.size = 0;
  stream->sending = stream->next;
  stream->sent = 0;
  stream->next = spent;
  if (!stream->done)
    exchange_offload(exchange, LANE_DISK, prefetch, exchange_resume);
}

static ssize_t on_read(void *context, UNUSED uint64_t position, char *out, size_t room) {
  Exchange *exchange = context;
  Stream *stream = exchange->reply.stream;
  if (!stream)
    return MHD_CONTENT_READER_END_OF_STREAM;
  if (exchange->all->stopping)
    return MHD_CONTENT_READER_END_WITH_ERROR;
  if (stream->sent == stream->sending.size) {
    if (exchange->working) {
      exchange_suspend(exchange);
      return 0;
    }
    if (stream->failed) {
      exchange->error = stream->error;
      return MHD_CONTENT_READER_END_WITH_ERROR;
    }
    if (stream->next.size == 0)
      return MHD_CONTENT_READER_END_OF_STREAM;
    take_next(exchange, stream);
  }
  size_t size = smaller(room, stream->sending.size - stream->sent);
  memcpy(out, stream->sending.data + stream->sent, size);
  stream->sent += size;
  return (ssize_t)size;
}

// libmicrohttpd 0.9.75 sends a last chunk even where there may be no body, and the client takes it
// for the start of the next reply. So such a reply is not chunked, and ends its connection.
static struct MHD_Response *response_of_unknown_size(Exchange *exchange) {
  struct MHD_Response *response =
      MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, SEND_BLOCK_SIZE, on_read, exchange, NULL);
  if (response && (!exchange->reply.stream || strcmp(exchange->method, "HEAD") == 0))
    (void)MHD_set_response_options(response, MHD_RF_HTTP_1_0_COMPATIBLE_STRICT, MHD_RO_END);
  return response;
}

static struct MHD_Response *response_new(Exchange *exchange) {
  const Reply *reply = &exchange->reply;
  Body *whole = reply->stream ? &reply->stream->whole : NULL;
  if (whole && whole->spool >= 0) {
    struct MHD_Response *response = MHD_create_response_from_fd64(whole->spool_size, whole->spool);
    if (response)
      whole->spool = -1; // The response closes it.
    return response;
  }
  // A 304 must not give the length 0, which a cache would apply to the body that it holds.
  if (reply->stream || (reply->status == MHD_HTTP_NOT_MODIFIED && reply->bytes.size == 0))
    return response_of_unknown_size(exchange);
  return MHD_create_response_from_buffer(reply->bytes.size, (void *)reply->bytes.data,
                                         MHD_RESPMEM_PERSISTENT);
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
  struct MHD_Response *response = response_new(exchange);
  if (!response)
    return false;
  bool queued =
      add_headers(exchange, response) &&
      MHD_queue_response(exchange->connection, exchange->reply.status, response) == MHD_YES;
  MHD_destroy_response(response);
  return queued;
}
