// What a worker is started with: its program, its limits, its folders and its environment.
#pragma once

#include "daemon/options.h"

// Makefile.am writes these: the worker's folder as configured, and the way there from the daemon's.
extern const char worker_folder[];
extern const char worker_folder_from_daemon[];

// What a worker may reach besides the corpus roots. Each list ends at its first NULL.
typedef struct {
  const char *readable[4];
  const char *writable[4];
} WorkerFolders;

typedef struct {
  ARRAY(const char *) arguments; // Both end in NULL. The first argument is the program.
  ARRAY(const char *) environment;
  Arena arena;
} WorkerCommand;

void worker_command_free(WorkerCommand *command);
// It borrows the paths in `options` and `folders`.
MUST_CHECK bool worker_command_build(WorkerCommand *command, const Options *options,
                                     const WorkerFolders *folders, Error *error);
// The arguments with the memory limit filled in. On a runner it is the coordinator's, and may
// change.
MUST_CHECK char *const *worker_command_arguments(const WorkerCommand *command,
                                                 uint64_t memory_limit, Arena *arena, Error *error);
// Changes when one of the folders is replaced or mounted over. A sandbox holds on to the folders
// that it started with, not to their names, so its worker cannot read the new one.
uint64_t worker_command_folder_identity(const WorkerCommand *command);
