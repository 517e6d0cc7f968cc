#include "daemon/http/linger.h"

#include "analysis/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

enum { LINGER_MS = 10 * 1000, MOST_LINGERERS = 128 };

typedef struct Lingerer {
  LIST_ENTRY(Lingerer) among_all;
  int socket;
  uv_poll_t readable;
  uv_timer_t deadline;
} Lingerer;

static void on_deadline_closed(uv_handle_t *handle) {
  Lingerer *lingerer = handle->data;
  file_close(&lingerer->socket);
  free(lingerer);
}

static void on_readable_closed(uv_handle_t *handle) {
  Lingerer *lingerer = handle->data;
  uv_close((uv_handle_t *)&lingerer->deadline, on_deadline_closed);
}

static void end(Lingerer *lingerer) {
  LIST_REMOVE(lingerer, among_all);
  (void)uv_timer_stop(&lingerer->deadline);
  uv_close((uv_handle_t *)&lingerer->readable, on_readable_closed);
}

static void on_deadline(uv_timer_t *timer) {
  end(timer->data);
}

static void on_readable(uv_poll_t *handle, int status, UNUSED int events) {
  Lingerer *lingerer = handle->data;
  char ignored[64 * KIB];
  ssize_t size = recv(lingerer->socket, ignored, sizeof ignored, MSG_DONTWAIT);
  if (status < 0 || size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR))
    end(lingerer);
}

// These sockets are outside the limit on connections, and it takes no token to be refused.
static void make_room(Lingerers *lingerers) {
  Lingerer *oldest = LIST_FIRST(lingerers);
  for (size_t i = 1; oldest && i < MOST_LINGERERS; i++)
    oldest = LIST_NEXT(oldest, among_all);
  if (oldest)
    end(oldest);
}

void linger_start(Lingerers *lingerers, uv_loop_t *loop, int socket) {
  make_room(lingerers);
  SCOPED(file_close) int copy = fcntl(socket, F_DUPFD_CLOEXEC, 0);
  Lingerer *lingerer = copy < 0 ? NULL : calloc(1, sizeof *lingerer);
  if (!lingerer || uv_poll_init(loop, &lingerer->readable, copy) != 0) {
    free(lingerer);
    return;
  }
  lingerer->socket = file_take(&copy);
  LIST_INSERT_HEAD(lingerers, lingerer, among_all);
  // None of these can fail on handles that are new.
  (void)uv_timer_init(loop, &lingerer->deadline);
  lingerer->readable.data = lingerer->deadline.data = lingerer;
  (void)uv_timer_start(&lingerer->deadline, on_deadline, LINGER_MS, 0);
  (void)uv_poll_start(&lingerer->readable, UV_READABLE, on_readable);
}

void linger_end_all(Lingerers *lingerers) {
  while (!LIST_EMPTY(lingerers))
    end(LIST_FIRST(lingerers));
}
