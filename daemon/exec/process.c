#include "daemon/exec/process.h"

#include "analysis/base/clock.h"
#include "analysis/base/file.h"
#include "daemon/exec/offload.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_GRACE_MS = 5000 };

// A worker that stalls in the middle of a message is treated as dead.
static const struct timeval message_timeout = {.tv_sec = 30};

static struct {
  WorkerCommand command;
  size_t most_idle;
  pthread_mutex_t lock;
  Worker *idle;
  size_t idle_count;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

int worker_end(Worker *worker) {
  int status = 0;
  if (worker->pid > 0) {
    kill(-worker->pid, SIGKILL); // Its whole group, which its children cannot leave.
    while (waitpid(worker->pid, &status, 0) < 0 && errno == EINTR) {
    }
  }
  worker->pid = 0;
  return status;
}

void worker_discard(Worker *worker) {
  worker_end(worker);
  file_close(&worker->socket);
  file_close(&worker->error_output);
  if (worker->cursor)
    munmap(worker->cursor, sizeof *worker->cursor);
  free(worker);
}

// The descriptors to hand over are above WORKER_CURSOR, as the event loop has taken the low ones.
static int plan_descriptors(posix_spawn_file_actions_t *actions, int socket, int cursor,
                            int error_output) {
  const int moves[][2] = {{error_output, STDOUT_FILENO},
                          {error_output, STDERR_FILENO},
                          {socket, WORKER_SOCKET},
                          {cursor, WORKER_CURSOR}};
  int cause = posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  for (size_t i = 0; cause == 0 && i < COUNT_OF(moves); i++)
    cause = posix_spawn_file_actions_adddup2(actions, moves[i][0], moves[i][1]);
  return cause ? cause : posix_spawn_file_actions_addclosefrom_np(actions, WORKER_CURSOR + 1);
}

static bool launch(Worker *worker, int socket, int cursor, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  char *const *arguments =
      worker_command_arguments(&pool.command, worker->memory_limit, &arena, error);
  if (!arguments)
    return false;
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  if (posix_spawnattr_init(&attributes) != 0 || posix_spawn_file_actions_init(&actions) != 0)
    return FAIL_MEMORY(error);
  // In a process group of its own, it does not get the terminal's Ctrl-C and look like a crash.
  int cause = posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  if (cause == 0)
    cause = plan_descriptors(&actions, socket, cursor, worker->error_output);
  if (cause == 0)
    cause = posix_spawn(&worker->pid, arguments[0], &actions, &attributes, arguments,
                        (char *const *)pool.command.environment.items);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  errno = cause;
  return cause == 0 || FAIL_SYSTEM(error, "cannot start %s", arguments[0]);
}

static bool connect_and_launch(Worker *worker, Error *error) {
  int pair[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0)
    return FAIL_SYSTEM(error, "cannot make a worker's socket");
  worker->socket = pair[0];
  SCOPED(file_close) int theirs = pair[1];
  SCOPED(file_close) int cursor = memfd_create("cursor", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  worker->error_output = memfd_create("stderr", MFD_CLOEXEC);
  // The seal keeps the worker from shrinking the cursor, which would fault in the daemon.
  if (cursor < 0 || worker->error_output < 0 || ftruncate(cursor, sizeof(Cursor)) != 0 ||
      fcntl(cursor, F_ADD_SEALS, F_SEAL_SHRINK) != 0 ||
      fcntl(worker->error_output, F_SETFL, O_APPEND) != 0 ||
      setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &message_timeout, sizeof message_timeout) != 0 ||
      setsockopt(pair[0], SOL_SOCKET, SO_SNDTIMEO, &message_timeout, sizeof message_timeout) != 0)
    return FAIL_SYSTEM(error, "cannot set up a worker");
  void *shared = mmap(NULL, sizeof(Cursor), PROT_READ | PROT_WRITE, MAP_SHARED, cursor, 0);
  if (shared == MAP_FAILED)
    return FAIL_SYSTEM(error, "cannot map a worker's cursor");
  worker->cursor = shared;
  return launch(worker, theirs, cursor, error);
}

static Worker *spawn(uint64_t memory_limit, Error *error) {
  Worker *worker = malloc(sizeof *worker);
  if (!worker) {
    FAIL_MEMORY(error);
    return NULL;
  }
  *worker = (Worker){.socket = -1,
                     .error_output = -1,
                     .memory_limit = memory_limit,
                     .folder_identity = worker_command_folder_identity(&pool.command)};
  if (connect_and_launch(worker, error))
    return worker;
  worker_discard(worker);
  return NULL;
}

static Worker *take_idle(void) {
  pthread_mutex_lock(&pool.lock);
  Worker *worker = pool.idle;
  if (worker) {
    pool.idle = worker->next_idle;
    pool.idle_count--;
  }
  pthread_mutex_unlock(&pool.lock);
  return worker;
}

Worker *worker_acquire(uint64_t memory_limit, Error *error) {
  uint64_t folder_identity = worker_command_folder_identity(&pool.command);
  Worker *worker = NULL;
  while ((worker = take_idle()) &&
         (worker->folder_identity != folder_identity || worker->memory_limit != memory_limit))
    worker_discard(worker);
  if (!worker)
    return spawn(memory_limit, error);
  memset(worker->cursor, 0, sizeof *worker->cursor);
  if (ftruncate(worker->error_output, 0) == 0)
    return worker;
  FAIL_SYSTEM(error, "cannot reset a worker's output");
  worker_discard(worker);
  return NULL;
}

void worker_release(Worker *worker) {
  pthread_mutex_lock(&pool.lock);
  bool wanted = pool.idle_count < pool.most_idle;
  if (wanted) {
    worker->next_idle = pool.idle;
    pool.idle = worker;
    pool.idle_count++;
  }
  pthread_mutex_unlock(&pool.lock);
  if (!wanted)
    worker_discard(worker);
}

bool workers_start(const Options *options, const WorkerFolders *folders, Error *error) {
  pool.most_idle = options->workers + 1 + derive_slots(options->workers) +
                   (options->nats && !options->runner ? CLUSTER_SLOTS : 0);
  if (!worker_command_build(&pool.command, options, folders, error))
    return false;
  for (uint64_t i = 0; i < options->workers; i++) {
    Worker *worker = spawn(options->memory_limit, error);
    if (!worker)
      return false;
    worker_release(worker);
  }
  return true;
}

// Its end of the socket closes as it exits. Whatever poll says, the caller kills what is left.
static void await_exit(const Worker *worker, uint64_t asked_at) {
  uint64_t waited = milliseconds_since(asked_at);
  struct pollfd watched = {.fd = worker->socket, .events = POLLIN};
  if (waited < EXIT_GRACE_MS)
    (void)poll(&watched, 1, (int)(EXIT_GRACE_MS - waited));
}

void workers_stop(void) {
  // The end of its input lets a worker exit by itself, which is when a leak checker does its work.
  for (const Worker *worker = pool.idle; worker; worker = worker->next_idle)
    (void)shutdown(worker->socket, SHUT_WR);
  uint64_t asked_at = clock_nanoseconds();
  for (Worker *worker = NULL; (worker = take_idle());) {
    await_exit(worker, asked_at);
    worker_discard(worker);
  }
  worker_command_free(&pool.command);
}
