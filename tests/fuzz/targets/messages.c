// What a worker sends on its socket, and the escaped bytes and errors within it.
#include "analysis/base/protocol.h"
#include "tests/fuzz/fuzz.h"

#include <sys/socket.h>

enum { SOCKET_ROOM = 32 * 1024 };

static void require_round_trip(Text bytes) {
  SCOPED(arena_free) Arena arena = {0};
  SCOPED(json_release) json_t *string = json_bytes(bytes);
  Error error = {0};
  Text back;
  REQUIRE(string && json_to_bytes(string, &arena, &back, &error) && text_equal(back, bytes));
}

static bool receive(int socket) {
  Error error = {0};
  SCOPED(json_release) json_t *message = message_receive(socket, &error);
  if (!fuzz_outcome(message != NULL, &error))
    return false;
  json_to_error(json_object_get(message, "error"), &error);
  REQUIRE(error.code != ERROR_NONE && error.code < ERROR_CODE_COUNT);
  return true;
}

static void run(Text bytes) {
  require_round_trip(bytes);
  int ends[2];
  REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
  SCOPED(file_close) int daemon_end = ends[0];
  Error error = {0};
  REQUIRE(socket_send(ends[1], text_slice(bytes, 0, SOCKET_ROOM), &error));
  file_close(&ends[1]);
  while (receive(daemon_end)) {
  }
}

FUZZ_TARGET("messages", run)
