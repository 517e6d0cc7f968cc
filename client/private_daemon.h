// A daemon of the command's own, in a folder of the XDG cache that only its user can enter.
//
// Each command that uses the daemon holds a shared lock on that folder, which the kernel drops
// however the command ends. A small process, the keeper, starts the daemon and waits for the
// exclusive lock. It then kills the daemon and removes the folder.
#pragma once

#include "client/command_line.h"

#include <sys/types.h>

typedef enum {
  DAEMON_FOR_ONE,     // It serves one command, on a Unix socket.
  DAEMON_FOR_BUILD,   // The launchers of a build share it, so it lingers between them.
  DAEMON_FOR_BROWSER, // A browser cannot reach a Unix socket, so it has a loopback port and a
                      // token.
} DaemonUse;

typedef struct {
  const char *folder; // NULL until it is started. The command may keep files of its own there.
  int lock;
  pid_t keeper; // If this command must wait for it, else 0.
} PrivateDaemon;

// The command's folder in the XDG cache, which it makes.
MUST_CHECK const char *cache_folder(Arena *arena, Error *error);

// Returns once the daemon listens, with the way to it in `connection`.
MUST_CHECK bool private_daemon_start(PrivateDaemon *daemon, DaemonUse use, const Words *flags,
                                     Connection *connection, Arena *arena, Error *error);
// Unless the daemon is shared, it has gone when this returns, and so has its folder.
void private_daemon_release(PrivateDaemon *daemon);
