// The least that libmicrohttpd can do: one thread, as in the daemon, and a fixed reply.
// Usage: bare_server REPLY. It prints its port, and serves until its standard input ends.
#include <arpa/inet.h>
#include <microhttpd.h>
#include <stdio.h>
#include <string.h>

static enum MHD_Result answer(void *response, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *data,
                              size_t *size, void **slot) {
  (void)path, (void)method, (void)version, (void)data, (void)size;
  if (*slot)
    return MHD_queue_response(connection, MHD_HTTP_OK, response);
  *slot = response; // A reply from the first call would turn off keep-alive.
  return MHD_YES;
}

int main(int argc, char **argv) {
  if (argc != 2)
    return 2;
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  struct MHD_Response *response =
      MHD_create_response_from_buffer(strlen(argv[1]), argv[1], MHD_RESPMEM_PERSISTENT);
  struct MHD_Daemon *daemon =
      MHD_start_daemon(MHD_USE_EPOLL_INTERNAL_THREAD, 0, NULL, NULL, answer, response,
                       MHD_OPTION_SOCK_ADDR, &address, MHD_OPTION_END);
  if (!response || !daemon)
    return 1;
  printf("%u\n", MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_BIND_PORT)->port);
  if (fflush(stdout) == 0)
    (void)getchar();
  MHD_stop_daemon(daemon);
  return 0;
}
