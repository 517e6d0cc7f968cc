#include "daemon/exec/command.h"

#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

// After the program and the memory limit come pairs of a flag and a folder.
enum { MEMORY_LIMIT = 1, FIRST_FOLDER = 3 };

// The rest of the daemon's environment may hold secrets.
static const char *const inherited_variables[] = {"LD_LIBRARY_PATH", "ASAN_OPTIONS", "LSAN_OPTIONS",
                                                  "TSAN_OPTIONS", "UBSAN_OPTIONS"};

void worker_command_free(WorkerCommand *command) {
  array_free(&command->arguments);
  array_free(&command->environment);
  arena_free(&command->arena);
}

static bool is_in(const char *base, const char *folder, char path[static PATH_MAX]) {
  char candidate[PATH_MAX];
  int size = snprintf(candidate, sizeof candidate, "%s/%s/irstat-worker", base, folder);
  return size > 0 && size < PATH_MAX && access(candidate, F_OK) == 0 && realpath(candidate, path);
}

// The build tree comes first, then the installed tree, which may have been staged or moved. The
// configured folder is for a bindir that is a symbolic link, from which ".." leads elsewhere.
static bool find_program(char path[static PATH_MAX], Error *error) {
  char self[PATH_MAX];
  if (!realpath("/proc/self/exe", self))
    return FAIL_SYSTEM(error, "cannot find the daemon's own program");
  const char *home = dirname(self);
  return is_in(home, ".", path) || is_in(home, worker_folder_from_daemon, path) ||
         is_in("", worker_folder, path) ||
         FAIL(error, ERROR_IO, "cannot find irstat-worker in %s, %s/%s or %s", home, home,
              worker_folder_from_daemon, worker_folder);
}

static bool add_program(WorkerCommand *command, Error *error) {
  char *program = ARENA_NEW(&command->arena, char, PATH_MAX, error);
  return program && find_program(program, error) && ARRAY_PUSH(&command->arguments, program, error);
}

static bool add_folders(WorkerCommand *command, const char *flag, const char *const *folders,
                        size_t most, Error *error) {
  for (size_t i = 0; i < most && folders[i]; i++)
    if (!ARRAY_PUSH(&command->arguments, flag, error) ||
        !ARRAY_PUSH(&command->arguments, folders[i], error))
      return false;
  return true;
}

static bool add_environment(WorkerCommand *command, Error *error) {
  for (size_t i = 0; i < COUNT_OF(inherited_variables); i++) {
    const char *value = getenv(inherited_variables[i]);
    if (!value)
      continue;
    const char *entry =
        arena_printf(&command->arena, error, "%s=%s", inherited_variables[i], value);
    if (!entry || !ARRAY_PUSH(&command->environment, entry, error))
      return false;
  }
  return ARRAY_PUSH(&command->environment, NULL, error);
}

bool worker_command_build(WorkerCommand *command, const Options *options,
                          const WorkerFolders *folders, Error *error) {
  const OptionTexts *roots = &options->corpus_roots;
  return add_program(command, error) && ARRAY_PUSH(&command->arguments, "", error) &&
         add_folders(command, "--read", roots->items, roots->count, error) &&
         add_folders(command, "--read", folders->readable, COUNT_OF(folders->readable), error) &&
         add_folders(command, "--write", folders->writable, COUNT_OF(folders->writable), error) &&
         ARRAY_PUSH(&command->arguments, NULL, error) && add_environment(command, error);
}

char *const *worker_command_arguments(const WorkerCommand *command, uint64_t memory_limit,
                                      Arena *arena, Error *error) {
  const char **arguments = ARENA_NEW(arena, const char *, command->arguments.count, error);
  if (!arguments)
    return NULL;
  for (size_t i = 0; i < command->arguments.count; i++)
    arguments[i] = command->arguments.items[i];
  arguments[MEMORY_LIMIT] = arena_printf(arena, error, "%" PRIu64, memory_limit);
  return arguments[MEMORY_LIMIT] ? (char *const *)arguments : NULL;
}

uint64_t worker_command_folder_identity(const WorkerCommand *command) {
  uint64_t identity = 0;
  for (size_t i = FIRST_FOLDER; i < command->arguments.count; i += 2) {
    struct stat status;
    if (stat(command->arguments.items[i], &status) != 0)
      continue;
    const uint64_t folder[] = {status.st_dev, status.st_ino};
    identity = XXH3_64bits_withSeed(folder, sizeof folder, identity);
  }
  return identity;
}
