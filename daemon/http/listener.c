#include "daemon/http/listener.h"

#include "analysis/base/arena.h"
#include "analysis/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/un.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

static bool resolve(const char *wanted, struct addrinfo **addresses, Error *error) {
  const char *colon = strrchr(wanted, ':');
  uint64_t port = 0;
  if (!colon || colon == wanted || !text_to_unsigned(text_of(colon + 1), &port) ||
      port > UINT16_MAX)
    return FAIL(error, ERROR_BAD_PARAMETER, "write it as HOST:PORT, with a port up to 65535");
  Text host = {wanted, (size_t)(colon - wanted)};
  if (text_starts_with(host, TEXT("[")) && text_ends_with(host, TEXT("]")))
    host = text_slice(host, 1, host.size - 1);
  SCOPED(arena_free) Arena arena = {0};
  if (!arena_keep(&arena, &host, error))
    return false;
  struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  int status = getaddrinfo(host.data, colon + 1, &hints, addresses);
  return status == 0 || FAIL(error, ERROR_BAD_PARAMETER, "%s", gai_strerror(status));
}

static int listen_on(const struct addrinfo *address, Error *error) {
  const int on = 1;
  SCOPED(file_close)
  int listener = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  // Accepted sockets inherit TCP_NODELAY.
  if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
      bind(listener, address->ai_addr, address->ai_addrlen) != 0 ||
      listen(listener, SOMAXCONN) != 0) {
    FAIL_SYSTEM(error, "opening the socket");
    return -1;
  }
  return file_take(&listener);
}

static bool describe(int listener, ListenerAddress *bound, Error *error) {
  struct sockaddr_storage address = {0};
  socklen_t size = sizeof address;
  if (getsockname(listener, (struct sockaddr *)&address, &size) != 0)
    return FAIL_SYSTEM(error, "reading the socket's address");
  char host[80];
  char port[8];
  int status = getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                           NI_NUMERICHOST | NI_NUMERICSERV);
  if (status != 0)
    return FAIL(error, ERROR_IO, "%s", gai_strerror(status));
  (void)snprintf(bound->text, sizeof bound->text,
                 address.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
  return true;
}

const char *listener_socket_path(const char *address) {
  Text path = text_of(address);
  // "unix:8734" is a host and a port.
  uint64_t port = 0;
  return text_consume(&path, TEXT("unix:")) && !text_to_unsigned(path, &port) ? path.data : NULL;
}

// A daemon that was killed leaves its socket's name behind.
static void remove_if_stale(const struct sockaddr_un *address) {
  struct stat status;
  SCOPED(file_close) int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (probe >= 0 && lstat(address->sun_path, &status) == 0 && S_ISSOCK(status.st_mode) &&
      connect(probe, (const struct sockaddr *)address, sizeof *address) != 0 &&
      errno == ECONNREFUSED)
    (void)unlink(address->sun_path); // If it stays, bind says so.
}

static int open_unix(const char *wanted, ListenerAddress *bound, Error *error) {
  const char *path = listener_socket_path(wanted);
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  if (!*path || strlen(path) >= sizeof address.sun_path) {
    FAIL(error, ERROR_BAD_PARAMETER, "cannot listen on %s: a socket's path has 1 to %zu bytes",
         wanted, sizeof address.sun_path - 1);
    return -1;
  }
  memcpy(address.sun_path, path, strlen(path) + 1);
  remove_if_stale(&address);
  SCOPED(file_close) int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (listener < 0 || bind(listener, (const struct sockaddr *)&address, sizeof address) != 0 ||
      listen(listener, SOMAXCONN) != 0) {
    FAIL_SYSTEM(error, "cannot listen on %s", wanted);
    return -1;
  }
  (void)snprintf(bound->text, sizeof bound->text, "%s", wanted);
  return file_take(&listener);
}

static int open_tcp(const char *wanted, ListenerAddress *bound, Error *error) {
  SCOPED(file_close) int listener = -1;
  struct addrinfo *addresses = NULL;
  if (resolve(wanted, &addresses, error)) {
    for (const struct addrinfo *each = addresses; each && listener < 0; each = each->ai_next)
      listener = listen_on(each, error);
    freeaddrinfo(addresses);
  }
  if (listener >= 0 && describe(listener, bound, error))
    return file_take(&listener);
  error_add_context(error, "cannot listen on %s", wanted);
  return -1;
}

static bool adopt(int count, Error *error) {
  const int on = 1;
  const int listener = SD_LISTEN_FDS_START;
  if (count < 0)
    return FAIL(error, ERROR_BAD_PARAMETER, "LISTEN_FDS or LISTEN_PID is not valid");
  if (count > 1)
    return FAIL(error, ERROR_BAD_PARAMETER, "there are %d; give one ListenStream", count);
  if (sd_is_socket_inet(listener, AF_UNSPEC, SOCK_STREAM, true, 0) <= 0)
    return FAIL(error, ERROR_BAD_PARAMETER, "it is not a listening TCP socket");
  return (fcntl(listener, F_SETFL, O_NONBLOCK) == 0 &&
          setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0) ||
         FAIL_SYSTEM(error, "setting it up");
}

int listener_open(const char *wanted, ListenerAddress *bound, Error *error) {
  int passed = sd_listen_fds(false);
  if (passed == 0)
    return (listener_socket_path(wanted) ? open_unix : open_tcp)(wanted, bound, error);
  if (adopt(passed, error) && describe(SD_LISTEN_FDS_START, bound, error))
    return SD_LISTEN_FDS_START;
  error_add_context(error, "cannot use the socket from systemd");
  return -1;
}

static bool is_loopback_address(const struct addrinfo *address) {
  if (address->ai_family == AF_INET) {
    const struct sockaddr_in *ipv4 = (const struct sockaddr_in *)address->ai_addr;
    return ntohl(ipv4->sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  }
  return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address->ai_addr)->sin6_addr);
}

bool listener_is_loopback(const char *wanted, bool *is_loopback, Error *error) {
  *is_loopback = true;
  if (listener_socket_path(wanted))
    return true;
  struct addrinfo *addresses = NULL;
  if (!resolve(wanted, &addresses, error))
    return FAIL_WITHIN(error, "cannot listen on %s", wanted);
  for (const struct addrinfo *each = addresses; each; each = each->ai_next)
    *is_loopback &= is_loopback_address(each);
  freeaddrinfo(addresses);
  return true;
}
