// Keeps reading from a client whose body was refused, for a short time after the reply.
//
// Closing a socket with unread bytes resets it, and a client that sends all before it reads would
// see a broken pipe in place of the problem document.
#pragma once

#include <sys/queue.h>
#include <uv.h>

typedef LIST_HEAD(Lingerers, Lingerer) Lingerers;

// Works on a duplicate of `socket`. It is a courtesy, so it gives up quietly.
void linger_start(Lingerers *lingerers, uv_loop_t *loop, int socket);
void linger_end_all(Lingerers *lingerers);
