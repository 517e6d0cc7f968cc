#include "daemon/http/upload.h"

#include "analysis/base/buffer.h"
#include "daemon/http/body_builder.h"
#include "daemon/http/reply.h"

#include <poll.h>
#include <strings.h>

enum { CHUNK_SIZE = 448 * KIB, DRAIN_MS = 30 * 1000, HANG_UP_CHECK_MS = 250 };

typedef enum { BEFORE_BODY, IN_BODY, AFTER_BODY } Phase;

typedef struct Upload {
  Phase phase;
  Buffer filling;
  uint64_t drain_until; // Not 0 once the body has failed, and what still comes is thrown away.

  // A pool thread has these while the exchange is working.
  BodyBuilder *builder;
  Buffer storing;
  Text unstored;
  bool is_last;
  bool begun;
  bool drained;
  bool failed;
  Error error;
} Upload;

static void store_chunk(Exchange *exchange) {
  Upload *upload = exchange->upload;
  BodyBuilder *builder = upload->builder;
  Error *error = &upload->error;
  upload->failed = (!upload->begun && !body_builder_begin(builder, error)) ||
                   !body_builder_feed(builder, &upload->unstored, &upload->drained, error) ||
                   (upload->is_last && upload->drained && !body_builder_finish(builder, error));
  upload->begun = true;
}

static void on_stored(Exchange *exchange);

static void hand_over(Exchange *exchange) {
  Upload *upload = exchange->upload;
  Buffer spent = upload->storing;
  spent.size = 0;
  upload->storing = upload->filling;
  upload->filling = spent;
  upload->unstored = buffer_text(&upload->storing);
  upload->is_last = upload->phase == AFTER_BODY;
  exchange_offload(exchange, LANE_DISK, store_chunk, on_stored);
}

static void free_chunks(void *resource) {
  Upload *upload = resource;
  buffer_free(&upload->filling);
  buffer_free(&upload->storing);
}

static void finish_body(Exchange *exchange) {
  Upload *upload = exchange->upload;
  free_chunks(upload);
  if (upload->failed)
    reply_problem(&exchange->request, &upload->error);
  else
    exchange->next.kind = ACTION_CONTINUE;
  exchange_drive(exchange);
}

static void on_stored(Exchange *exchange) {
  Upload *upload = exchange->upload;
  if (!upload->failed && !upload->drained) {
    exchange_offload(exchange, LANE_DISK, store_chunk, on_stored);
  } else if (upload->phase == IN_BODY) {
    // No reply can be sent in mid-body, so a failure has to wait for the end.
    if (upload->failed)
      upload->drain_until = uv_now(exchange->all->loop) + DRAIN_MS;
    exchange_resume(exchange);
  } else if (upload->failed || upload->is_last) {
    finish_body(exchange);
  } else if (upload->phase == AFTER_BODY) {
    hand_over(exchange);
  } else {
    exchange_resume(exchange);
  }
}

// libmicrohttpd waits for edges, and misses a hang-up that comes together with the last bytes.
// Shutting the socket's reading side makes a new edge, so the spool goes now and not at the
// timeout.
static void check_for_hang_up(uv_timer_t *timer) {
  struct pollfd peer = {.fd = exchange_socket(timer->data), .events = POLLRDHUP};
  if (poll(&peer, 1, 0) > 0)
    (void)shutdown(peer.fd, SHUT_RD);
}

static bool begin(Exchange *exchange, Error *error) {
  Request *request = &exchange->request;
  const char *framing = request_header(request, "Transfer-Encoding");
  if (framing && strcasecmp(framing, "chunked") != 0)
    return FAIL(error, ERROR_BAD_REQUEST, "Transfer-Encoding '%.100s' is not supported", framing);
  Upload *upload = ARENA_NEW(&request->arena, Upload, 1, error);
  if (!upload || !arena_adopt(&request->arena, upload, free_chunks, error))
    return false;
  uint64_t size = request_body_size(request);
  upload->builder = body_builder_new(request, exchange->settings, size, error);
  if (!upload->builder)
    return false;
  exchange->upload = upload;
  upload->phase = exchange->unread_body ? BEFORE_BODY : IN_BODY;
  // Storing an empty chunk checks the disk before a large body is asked for.
  if (framing || size > CHUNK_SIZE)
    hand_over(exchange);
  return true;
}

static void accept_body(Exchange *exchange) {
  if (exchange->working) {
    exchange_suspend(exchange);
    return;
  }
  exchange->upload->phase = IN_BODY;
  (void)uv_timer_start(&exchange->timer, check_for_hang_up, HANG_UP_CHECK_MS, HANG_UP_CHECK_MS);
}

static bool take_bytes(Exchange *exchange, const char *data, size_t *size) {
  Upload *upload = exchange->upload;
  if (upload->drain_until) {
    *size = 0;
    return uv_now(exchange->all->loop) < upload->drain_until;
  }
  if (upload->filling.size >= CHUNK_SIZE) {
    if (exchange->working) {
      exchange_suspend(exchange);
      return true;
    }
    hand_over(exchange);
  }
  buffer_append(&upload->filling, (Text){data, *size});
  *size = 0;
  return buffer_check(&upload->filling, &exchange->error);
}

static void end_body(Exchange *exchange) {
  Upload *upload = exchange->upload;
  upload->phase = AFTER_BODY;
  exchange->unread_body = false;
  (void)uv_timer_stop(&exchange->timer);
  if (upload->drain_until) {
    finish_body(exchange);
    return;
  }
  exchange_suspend(exchange);
  if (!exchange->working)
    hand_over(exchange);
}

// libmicrohttpd calls with no bytes twice: to ask whether the body is wanted, and at its end.
bool upload_receive(Exchange *exchange, const char *data, size_t *size) {
  Error error;
  if (!exchange->upload && !begin(exchange, &error)) {
    reply_problem(&exchange->request, &error);
    return true;
  }
  if (*size)
    return !exchange->all->stopping && take_bytes(exchange, data, size);
  if (exchange->upload->phase == BEFORE_BODY)
    accept_body(exchange);
  else if (exchange->upload->phase == IN_BODY)
    end_body(exchange);
  else
    return FAIL(&exchange->error, ERROR_INTERNAL, "a step asked for the body a second time");
  return true;
}
