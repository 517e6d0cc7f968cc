#include "daemon/http/stream.h"

#include "daemon/http/reply.h"
#include "daemon/http/response.h"

enum { SEND_BLOCK_SIZE = 64 * KIB };

typedef struct Stream {
  StreamFill *fill;
  void *context;
  const char *content_type;
  Buffer sending;
  size_t sent;
  // A pool thread has these while the exchange is working.
  Buffer next;
  bool done;
  bool failed;
  Error error;
} Stream;

static void stream_free(void *resource) {
  Stream *stream = resource;
  buffer_free(&stream->sending);
  buffer_free(&stream->next);
}

static bool fill_next(Stream *stream, Error *error) {
  while (!stream->done && stream->next.size < STREAM_CHUNK_SIZE / 2)
    if (!stream->fill(stream->context, &stream->next, &stream->done, error) ||
        !buffer_check(&stream->next, error))
      return false;
  return true;
}

static bool fill_first(Request *request, Error *error) {
  Reply *reply = &exchange_of(request)->reply;
  Stream *stream = reply->stream;
  if (!fill_next(stream, error))
    return false;
  reply_bytes(request, MHD_HTTP_OK, stream->content_type, buffer_text(&stream->next));
  reply->stream = stream->done ? NULL : stream;
  return true;
}

bool reply_stream(Request *request, const char *content_type, StreamFill *fill, void *context) {
  Error error;
  Stream *stream = ARENA_NEW(&request->arena, Stream, 1, &error);
  if (!stream || !arena_adopt(&request->arena, stream, stream_free, &error)) {
    response_set_problem(exchange_of(request), &error);
    return true;
  }
  stream->fill = fill;
  stream->context = context;
  stream->content_type = content_type;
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

struct MHD_Response *stream_response(Exchange *exchange) {
  return MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, SEND_BLOCK_SIZE, on_read, exchange,
                                           NULL);
}
