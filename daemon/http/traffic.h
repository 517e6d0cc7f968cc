// Apart from its user, because the kernel's header clashes with the one that libuv includes.
#pragma once

#include <stdint.h>

// The bytes that the other end has sent or acknowledged; not those that lie in a send buffer.
uint64_t traffic_on(int socket);
