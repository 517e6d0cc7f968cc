#include "client/private_daemon.h"

#include "analysis/base/file.h"
#include "client/terminal.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

enum { LINGER_SECONDS = 3, POLL_MICROSECONDS = 300, LOG_HEAD_SIZE = 4 * KIB };

const char *cache_folder(Arena *arena, Error *error) {
  const char *xdg = getenv("XDG_CACHE_HOME");
  const char *home = getenv("HOME");
  const char *folder = NULL;
  if (xdg && *xdg == '/')
    folder = arena_printf(arena, error, "%s/irstat", xdg);
  else if (home && *home == '/')
    folder = arena_printf(arena, error, "%s/.cache/irstat", home);
  else
    FAIL(error, ERROR_IO, "HOME is not set");
  if (folder && path_make_directories(folder, error))
    return folder;
  FAIL_WITHIN(error, "set XDG_CACHE_HOME to a folder that you may write to");
  return NULL;
}

// ---- Folders

static int open_folder(const char *path) {
  return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static bool is_still_at(int folder, const char *path) {
  struct stat held, named;
  return fstat(folder, &held) == 0 && stat(path, &named) == 0 && held.st_ino == named.st_ino;
}

// Needs the exclusive lock. The name goes first, so that no command enters a half-removed folder.
// What a failure leaves is removed by a later sweep.
static void remove_folder(int folder, const char *path) {
  char renamed[PATH_MAX];
  Error ignored;
  if (is_still_at(folder, path) && snprintf(renamed, PATH_MAX, "%s.gone", path) < PATH_MAX &&
      path_remove_tree(renamed, &ignored) && rename(path, renamed) == 0 &&
      !path_remove_tree(renamed, &ignored))
    return;
}

// The daemon holds a lock on its log for as long as it lives. This takes it if the daemon is gone.
static int lock_log(int folder) {
  if (folder < 0)
    return -1;
  SCOPED(file_close)
  int log = openat(folder, "log", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
  return log >= 0 && flock(log, LOCK_EX | LOCK_NB) == 0 ? file_take(&log) : -1;
}

// Removes the folders whose keepers were killed, or lost to a power cut.
static void sweep(const char *parent) {
  DIR *listing = opendir(parent);
  if (!listing)
    return;
  for (const struct dirent *entry = NULL; (entry = readdir(listing));) {
    char path[PATH_MAX];
    if (entry->d_name[0] == '.' ||
        snprintf(path, PATH_MAX, "%s/%s", parent, entry->d_name) >= PATH_MAX)
      continue;
    SCOPED(file_close) int folder = open_folder(path);
    SCOPED(file_close) int log = flock(folder, LOCK_EX | LOCK_NB) == 0 ? lock_log(folder) : -1;
    if (log >= 0)
      remove_folder(folder, path);
  }
  closedir(listing);
}

// Makes the folder if need be, and returns it with the shared lock, or -1.
static int enter_folder(const char *path, Error *error) {
  while (path_make_directories(path, error) && check_not_interrupted(error)) {
    SCOPED(file_close) int folder = open_folder(path);
    if (folder >= 0 && flock(folder, LOCK_SH) == 0) {
      if (is_still_at(folder, path))
        return file_take(&folder);
    } else if (errno != ENOENT && errno != EINTR) {
      FAIL_SYSTEM(error, "cannot lock %s; set XDG_CACHE_HOME to a folder on a local disk", path);
      break;
    }
  }
  return -1;
}

// ---- The keeper

// Returns with the exclusive lock. A command touches the folder as it leaves.
static void wait_until_unused(int folder, bool lingers) {
  for (struct stat status; flock(folder, LOCK_EX) == 0 || errno == EINTR;) {
    if (!lingers || fstat(folder, &status) != 0 ||
        llabs((long long)(time(NULL) - status.st_mtime)) >= LINGER_SECONDS)
      return;
    (void)flock(folder, LOCK_UN);
    sleep(1);
  }
}

static _Noreturn void become_daemon(char *const *command, pid_t keeper) {
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == keeper)
    execvp(command[0], command);
  (void)fprintf(stderr, "cannot run %s: %s\n", command[0], strerror(errno));
  _exit(EXIT_FAILURE);
}

// It leaves the terminal's signals and all of the command's files behind, since make and Ninja
// wait until a command's pipes are closed.
static _Noreturn void become_keeper(const char *path, int log, char *const *command, bool lingers) {
  int nothing = open("/dev/null", O_RDWR);
  if (nothing < 0 || setsid() < 0 || dup2(log, STDERR_FILENO) < 0 ||
      dup2(nothing, STDIN_FILENO) < 0 || dup2(nothing, STDOUT_FILENO) < 0 || chdir(path) != 0 ||
      prctl(PR_SET_CHILD_SUBREAPER, 1) != 0)
    _exit(EXIT_FAILURE);
  closefrom(STDERR_FILENO + 1);
  int folder = open_folder(".");
  pid_t keeper = getpid();
  pid_t daemon = folder >= 0 ? fork() : -1;
  if (daemon == 0)
    become_daemon(command, keeper);
  if (daemon < 0 || dup2(STDOUT_FILENO, STDERR_FILENO) < 0)
    _exit(EXIT_FAILURE);
  sweep("..");
  wait_until_unused(folder, lingers);
  // Nothing of the state is kept, and cache entries appear whole, so it needs no orderly stop.
  (void)kill(daemon, SIGKILL);
  while (wait(NULL) > 0) { // Its workers die with it, and come to the keeper.
  }
  remove_folder(folder, path);
  _exit(EXIT_SUCCESS);
}

// ---- Starting

// The one beside the command, which is of the same release. Failing that, the PATH has it.
static const char *find_irstatd(Arena *arena, Error *error) {
  char self[PATH_MAX];
  if (!realpath("/proc/self/exe", self))
    return "irstatd";
  const char *beside = arena_printf(arena, error, "%s/irstatd", dirname(self));
  return !beside || access(beside, X_OK) == 0 ? beside : "irstatd";
}

static bool make_command(Words *command, DaemonUse use, const Words *flags, Arena *arena,
                         Error *error) {
  // A reader such as `less` may rest for as long as it likes, hence no idle timeout.
  const char *const fixed[] = {find_irstatd(arena, error),
                               "--state-dir=state",
                               "--cache-home=../..",
                               "--no-sync",
                               "--corpus-root=/",
                               "--idle-timeout=0",
                               "--min-free-disk=64M",
                               "--max-cache=2G",
                               use == DAEMON_FOR_BROWSER ? "--listen=127.0.0.1:0"
                                                         : "--listen=unix:socket"};
  for (size_t i = 0; i < COUNT_OF(fixed); i++)
    if (!fixed[i] || !ARRAY_PUSH(command, fixed[i], error))
      return false;
  for (size_t i = 0; i < flags->count; i++)
    if (!ARRAY_PUSH(command, flags->items[i], error))
      return false;
  return (use != DAEMON_FOR_BROWSER || ARRAY_PUSH(command, "--token-file=token", error)) &&
         ARRAY_PUSH(command, NULL, error);
}

// Launchers share a daemon only if they would start the same one.
static const char *folder_name(DaemonUse use, const Words *command, Arena *arena, Error *error) {
  if (use != DAEMON_FOR_BUILD)
    return random_word(arena, error);
  struct stat program;
  uint64_t hash = stat(command->items[0], &program) == 0 ? (uint64_t)program.st_mtime : 0;
  for (const char **word = command->items; *word; word++)
    hash = XXH3_64bits_withSeed(*word, strlen(*word), hash);
  return arena_printf(arena, error, "cc-%016" PRIx64, hash);
}

static bool write_token(int folder, Connection *connection, Arena *arena, Error *error) {
  SCOPED(file_close)
  int file = openat(folder, "token", O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0)
    return FAIL_SYSTEM(error, "cannot write the daemon's token");
  const char *line = (connection->token = random_word(arena, error))
                         ? arena_printf(arena, error, "%s write\n", connection->token)
                         : NULL;
  return line && file_write_at(file, 0, text_of(line), error);
}

static bool start_unless_running(PrivateDaemon *daemon, DaemonUse use, const Words *command,
                                 Error *error) {
  SCOPED(file_close) int log = lock_log(daemon->lock);
  if (log < 0)
    return errno == EWOULDBLOCK || FAIL_SYSTEM(error, "cannot write in %s", daemon->folder);
  pid_t keeper = ftruncate(log, 0) == 0 ? fork() : -1;
  if (keeper == 0)
    become_keeper(daemon->folder, log, (char *const *)command->items, use == DAEMON_FOR_BUILD);
  daemon->keeper = keeper > 0 && use != DAEMON_FOR_BUILD ? keeper : 0;
  return keeper > 0 || FAIL_SYSTEM(error, "cannot start a private daemon");
}

// Follows the log until it gives the address.
static const char *wait_for_address(int folder, Arena *arena, Error *error) {
  SCOPED(file_close) int log = openat(folder, "log", O_RDONLY | O_CLOEXEC);
  char head[LOG_HEAD_SIZE];
  for (; check_not_interrupted(error); usleep(POLL_MICROSECONDS)) {
    bool has_ended = flock(log, LOCK_SH | LOCK_NB) == 0;
    ssize_t size = pread(log, head, sizeof head, 0);
    if (size < 0) {
      FAIL_SYSTEM(error, "cannot read the private daemon's log");
      return NULL;
    }
    Text said = {head, (size_t)size};
    Text rest = text_from_part(said, TEXT("listening on "));
    Text address;
    if (has_ended) {
      FAIL(error, ERROR_UNAVAILABLE, "the private daemon did not start: %.*s",
           (int)text_trim(said).size, text_trim(said).data);
      return NULL;
    }
    if (text_consume(&rest, TEXT("listening on ")) && text_contains(rest, TEXT("\n")) &&
        text_next(&rest, '\n', &address))
      return arena_string(arena, address, error);
  }
  return NULL;
}

bool private_daemon_start(PrivateDaemon *daemon, DaemonUse use, const Words *flags,
                          Connection *connection, Arena *arena, Error *error) {
  SCOPED(array_free) Words command = {0};
  const char *cache = cache_folder(arena, error);
  const char *name = cache && make_command(&command, use, flags, arena, error)
                         ? folder_name(use, &command, arena, error)
                         : NULL;
  const char *path = name ? arena_printf(arena, error, "%s/run/%s", cache, name) : NULL;
  if (!path || (daemon->lock = enter_folder(path, error)) < 0)
    return false;
  daemon->folder = path;
  *connection = (Connection){.is_private = true};
  if ((use == DAEMON_FOR_BROWSER && !write_token(daemon->lock, connection, arena, error)) ||
      !start_unless_running(daemon, use, &command, error) ||
      !(connection->url = wait_for_address(daemon->lock, arena, error)))
    return false;
  if (use == DAEMON_FOR_BROWSER)
    return true;
  // A socket's path has at most 107 bytes, and the cache's may be longer.
  connection->url = "http://localhost";
  return (connection->socket = arena_printf(arena, error, "/proc/self/fd/%d/socket", daemon->lock));
}

void private_daemon_release(PrivateDaemon *daemon) {
  if (!daemon->folder)
    return;
  (void)futimens(daemon->lock, NULL);
  file_close(&daemon->lock);
  if (daemon->keeper)
    (void)waitpid(daemon->keeper, NULL, 0);
  *daemon = (PrivateDaemon){0};
}
