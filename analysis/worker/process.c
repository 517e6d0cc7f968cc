#include "analysis/worker/process.h"

#include "analysis/base/file.h"
#include "analysis/base/protocol.h"

#include <fcntl.h>
#include <inttypes.h>
#include <malloc.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MOST_OPEN_FILES = 16384 };

static uint64_t allowed_bytes;

// What RLIMIT_DATA counts already: the libraries' data, and terabytes of shadow under a sanitizer.
static bool read_data_size(uint64_t *size, Error *error) {
  enum { DATA_FIELD = 5 };
  char line[256];
  SCOPED(file_close) int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  ssize_t count = file < 0 ? -1 : read(file, line, sizeof line);
  if (count < 0)
    return FAIL_SYSTEM(error, "cannot read /proc/self/statm");
  Text rest = {line, (size_t)count};
  Text field;
  uint64_t pages = 0;
  for (int i = 0; text_next(&rest, ' ', &field); i++)
    if (i == DATA_FIELD && text_to_unsigned(field, &pages)) {
      *size = pages * (uint64_t)getpagesize();
      return true;
    }
  return FAIL(error, ERROR_IO, "/proc/self/statm gives no data size");
}

static bool limit_memory(uint64_t memory_limit, Error *error) {
  uint64_t used = 0;
  struct rlimit limit;
  if (!read_data_size(&used, error))
    return false;
  if (getrlimit(RLIMIT_DATA, &limit) != 0)
    return FAIL_SYSTEM(error, "cannot read the memory limit");
  allowed_bytes = smaller(memory_limit, limit.rlim_max - smaller(used, limit.rlim_max));
  limit.rlim_cur = limit.rlim_max = used + allowed_bytes;
  return setrlimit(RLIMIT_DATA, &limit) == 0 || FAIL_SYSTEM(error, "cannot limit memory");
}

static bool limit_open_files(Error *error) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
    return FAIL_SYSTEM(error, "cannot read the limit on open files");
  limit.rlim_cur = limit.rlim_max = smaller(limit.rlim_max, MOST_OPEN_FILES);
  return setrlimit(RLIMIT_NOFILE, &limit) == 0 || FAIL_SYSTEM(error, "cannot limit open files");
}

// The daemon may have sent a task and died before the signal was asked for.
static bool die_with_daemon(Error *error) {
  struct ucred daemon;
  socklen_t size = sizeof daemon;
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 ||
      getsockopt(WORKER_SOCKET, SOL_SOCKET, SO_PEERCRED, &daemon, &size) != 0)
    return FAIL_SYSTEM(error, "cannot attach to the daemon");
  return getppid() == daemon.pid || FAIL(error, ERROR_UNAVAILABLE, "the daemon has ended");
}

bool process_set_up(uint64_t memory_limit, Error *error) {
  // Without these, each input's memory goes back to the kernel and is faulted in again by the next.
  mallopt(M_MMAP_THRESHOLD, 4 * MIB);
  mallopt(M_TRIM_THRESHOLD, 32 * MIB);
  // A limit on file sizes must fail the write, as a full disk does, and not look like a crash.
  if (signal(SIGXFSZ, SIG_IGN) == SIG_ERR || setrlimit(RLIMIT_CORE, &(struct rlimit){0}) != 0)
    return FAIL_SYSTEM(error, "cannot set up the process");
  return die_with_daemon(error) && limit_open_files(error) && limit_memory(memory_limit, error);
}

void process_name_limit(Error *error) {
  if (error->code != ERROR_MEMORY_LIMIT || strstr(error->message, "memory limit"))
    return;
  bool whole = allowed_bytes % MIB == 0;
  error_set(error, ERROR_MEMORY_LIMIT, "%s; the memory limit is %" PRIu64 " %s", error->message,
            whole ? allowed_bytes / MIB : allowed_bytes, whole ? "MiB" : "bytes");
}
