#include "analysis/base/protocol.h"

#include "analysis/base/buffer.h"

#include <errno.h>
#include <sys/socket.h>

#define LARGEST_MESSAGE (64 * MIB)

bool socket_send(int socket, Text bytes, Error *error) {
  while (bytes.size > 0) {
    ssize_t count = send(socket, bytes.data, bytes.size, MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR)
      return FAIL(error, ERROR_UNAVAILABLE, "the other process has gone");
    bytes = text_from(bytes, count > 0 ? (size_t)count : 0);
  }
  return true;
}

bool socket_receive(int socket, void *bytes, size_t size, Error *error) {
  for (size_t done = 0; done < size;) {
    ssize_t count = recv(socket, (char *)bytes + done, size - done, MSG_WAITALL);
    if (count == 0 || (count < 0 && errno != EINTR))
      return FAIL(error, ERROR_UNAVAILABLE, "the other process has gone");
    done += count > 0 ? (size_t)count : 0;
  }
  return true;
}

static bool check_size(size_t size, Error *error) {
  return size <= LARGEST_MESSAGE ||
         FAIL(error, ERROR_TOO_LARGE, "a task or its reply is larger than 64 MiB");
}

bool message_send(int socket, const json_t *message, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  const char *printed = json_print(message, &arena, error);
  if (!printed)
    return false;
  Text text = text_of(printed);
  uint32_t size = (uint32_t)text.size;
  // Sent in two parts, it would wake the other process twice.
  SCOPED(buffer_free) Buffer whole = {0};
  buffer_append(&whole, (Text){(const char *)&size, sizeof size});
  buffer_append(&whole, text);
  return check_size(text.size, error) && buffer_check(&whole, error) &&
         socket_send(socket, buffer_text(&whole), error);
}

json_t *message_receive(int socket, Error *error) {
  uint32_t size = 0;
  if (!socket_receive(socket, &size, sizeof size, error) || !check_size(size, error))
    return NULL;
  SCOPED(arena_free) Arena arena = {0};
  char *text = ARENA_NEW(&arena, char, size, error);
  if (!text || !socket_receive(socket, text, size, error))
    return NULL;
  return json_parse((Text){text, size}, error);
}

json_t *input_counts_to_json(InputCounts counts) {
  return json_pack("{s:I, s:I, s:I, s:I}", "succeeded", (json_int_t)counts.succeeded, "failed",
                   (json_int_t)counts.failed, "cached", (json_int_t)counts.cached, "direct",
                   (json_int_t)counts.direct);
}
