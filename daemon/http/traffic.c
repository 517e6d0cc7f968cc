#include "daemon/http/traffic.h"

#include <linux/tcp.h>
#include <netinet/in.h>

uint64_t traffic_on(int socket) {
  struct tcp_info counts = {0};
  socklen_t size = sizeof counts;
  if (getsockopt(socket, IPPROTO_TCP, TCP_INFO, &counts, &size) != 0)
    return 0;
  return counts.tcpi_bytes_received + counts.tcpi_bytes_acked;
}
