#include "analysis/worker/sandbox.h"

#include "analysis/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <linux/landlock.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

// The first half is Landlock: which files a worker may open, and whom it may signal.

// The kernel that runs us may be newer than the headers that built us, so these are spelled out.
enum { ABI_TRUNCATE = 3, ABI_SCOPES = 6 };
enum { ACCESS_OF_FIRST_ABI = (1 << 13) - 1, ACCESS_TRUNCATE = 1 << 14, SCOPE_SIGNAL = 1 << 1 };

typedef struct {
  uint64_t handled_access_fs;
  uint64_t handled_access_net;
  uint64_t scoped;
} RulesetAttributes;

enum {
  ACCESS_READ = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR,
  ACCESS_CREATE = LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_WRITE_FILE | ACCESS_TRUNCATE,
  // No symbolic links or FIFOs, which could mislead or stall the daemon when it opens a result.
  ACCESS_WRITE = ACCESS_READ | ACCESS_CREATE | LANDLOCK_ACCESS_FS_MAKE_DIR |
                 LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR,
};

typedef struct {
  int file;
  uint64_t handled;
} Ruleset;

// A path that is gone or out of reach gets no rule: that fails the jobs that need it, and no other.
static bool allow(Ruleset ruleset, const char *path, uint64_t access, Error *error) {
  SCOPED(file_close) int file = open(path, O_PATH | O_CLOEXEC);
  if (file < 0 && (errno == ENOENT || errno == ENOTDIR || errno == EACCES))
    return true;
  struct landlock_path_beneath_attr rule = {access & ruleset.handled, file};
  return (file >= 0 && syscall(SYS_landlock_add_rule, ruleset.file, LANDLOCK_RULE_PATH_BENEATH,
                               &rule, 0) == 0) ||
         FAIL_SYSTEM(error, "cannot let the sandbox reach %s", path);
}

static bool allow_grants(Ruleset ruleset, char *const *grants, Error *error) {
  for (; grants[0]; grants += 2) {
    bool writable = strcmp(grants[0], "--write") == 0;
    if (!grants[1] || (!writable && strcmp(grants[0], "--read") != 0))
      return FAIL(error, ERROR_INTERNAL, "'%s' is not --read DIR or --write DIR", grants[0]);
    if (!allow(ruleset, grants[1], writable ? ACCESS_WRITE : ACCESS_READ, error))
      return false;
  }
  return true;
}

// It lists threads and mappings, reads symbols, and makes a report file for each process.
static bool allow_sanitizer(Ruleset ruleset, const char *report_path, Error *error) {
  char report[PATH_MAX];
  (void)snprintf(report, sizeof report, "%s", report_path);
  return allow(ruleset, "/proc", ACCESS_READ, error) &&
         allow(ruleset, "/usr", ACCESS_READ, error) &&
         allow(ruleset, "/proc/self/exe", LANDLOCK_ACCESS_FS_READ_FILE, error) &&
         (!*report || allow(ruleset, dirname(report), ACCESS_CREATE, error));
}

// `report_path` is the file that a sanitizer reports to: empty for stderr, NULL for no sanitizer.
static bool restrict_files(char *const *grants, const char *report_path, LandlockCover *cover,
                           Error *error) {
  long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
  *cover = (LandlockCover){abi > 0, abi >= ABI_TRUNCATE, abi >= ABI_SCOPES};
  if (!cover->files)
    return true;
  RulesetAttributes attributes = {.handled_access_fs = ACCESS_OF_FIRST_ABI |
                                                       (cover->truncation ? ACCESS_TRUNCATE : 0),
                                  .scoped = cover->signals ? SCOPE_SIGNAL : 0};
  SCOPED(file_close)
  int file = (int)syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0);
  if (file < 0)
    return FAIL_SYSTEM(error, "cannot make Landlock rules");
  Ruleset ruleset = {file, attributes.handled_access_fs};
  // libarchive needs the C.UTF-8 locale for members' names.
  return allow_grants(ruleset, grants, error) &&
         allow(ruleset, "/usr/lib/locale", ACCESS_READ, error) &&
         (!report_path || allow_sanitizer(ruleset, report_path, error)) &&
         (syscall(SYS_landlock_restrict_self, file, 0) == 0 ||
          FAIL_SYSTEM(error, "cannot apply the Landlock rules"));
}

// The second half is seccomp: the system calls that a worker may make. Any other fails with ENOSYS,
// on which the C library falls back from a call that is newer than this list.

// clang-format off
static const int plain_calls[] = {
    // Memory
    SCMP_SYS(brk), SCMP_SYS(mmap), SCMP_SYS(munmap), SCMP_SYS(mremap), SCMP_SYS(mprotect),
    SCMP_SYS(madvise),
    // Open descriptors
    SCMP_SYS(read), SCMP_SYS(readv), SCMP_SYS(pread64), SCMP_SYS(write), SCMP_SYS(writev),
    SCMP_SYS(pwrite64), SCMP_SYS(lseek), SCMP_SYS(close), SCMP_SYS(dup), SCMP_SYS(dup2),
    SCMP_SYS(dup3), SCMP_SYS(fstat), SCMP_SYS(ftruncate), SCMP_SYS(fsync), SCMP_SYS(fdatasync),
    SCMP_SYS(fadvise64), SCMP_SYS(copy_file_range), SCMP_SYS(getdents64), SCMP_SYS(poll),
    SCMP_SYS(ppoll), SCMP_SYS(sendto), SCMP_SYS(recvfrom),
    // Paths
    SCMP_SYS(open), SCMP_SYS(openat), SCMP_SYS(stat), SCMP_SYS(lstat), SCMP_SYS(newfstatat),
    SCMP_SYS(statx), SCMP_SYS(access), SCMP_SYS(faccessat), SCMP_SYS(readlink),
    SCMP_SYS(readlinkat), SCMP_SYS(getcwd), SCMP_SYS(mkdir), SCMP_SYS(mkdirat), SCMP_SYS(linkat),
    SCMP_SYS(unlink), SCMP_SYS(unlinkat), SCMP_SYS(statfs),
    // Signals and children
    SCMP_SYS(rt_sigaction), SCMP_SYS(rt_sigprocmask), SCMP_SYS(rt_sigreturn),
    SCMP_SYS(sigaltstack), SCMP_SYS(restart_syscall), SCMP_SYS(kill), SCMP_SYS(tgkill),
    SCMP_SYS(wait4), SCMP_SYS(exit), SCMP_SYS(exit_group),
    // The C library's own
    SCMP_SYS(futex), SCMP_SYS(set_robust_list), SCMP_SYS(rseq), SCMP_SYS(sched_yield),
    SCMP_SYS(sched_getaffinity), SCMP_SYS(getpid), SCMP_SYS(getppid), SCMP_SYS(gettid),
    SCMP_SYS(getrandom), SCMP_SYS(getrusage), SCMP_SYS(sysinfo), SCMP_SYS(uname),
    SCMP_SYS(clock_gettime), SCMP_SYS(gettimeofday), SCMP_SYS(clock_nanosleep), SCMP_SYS(nanosleep),
    SCMP_SYS(clock_getres),
};

// LeakSanitizer stops the process by tracing it. The runtimes test addresses through a pipe.
static const int sanitizer_calls[] = {
    SCMP_SYS(ptrace), SCMP_SYS(prctl), SCMP_SYS(getdents), SCMP_SYS(getrlimit), SCMP_SYS(pipe),
    SCMP_SYS(pipe2), SCMP_SYS(fork),
};
// clang-format on

enum {
  NEW_NAMESPACES = CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER |
                   CLONE_NEWPID | CLONE_NEWNET
};

#define IS(index, value) {index, SCMP_CMP_EQ, value, 0}
#define MASKED_IS(index, mask, value) {index, SCMP_CMP_MASKED_EQ, mask, value}

static const struct {
  int call;
  unsigned count;
  struct scmp_arg_cmp conditions[2];
} conditional_calls[] = {
    {SCMP_SYS(clone), 1, {MASKED_IS(0, NEW_NAMESPACES | CLONE_PARENT, 0)}},
    // A datagram socket, even one of a pair, can send to any address.
    {SCMP_SYS(socketpair), 2, {IS(0, AF_UNIX), IS(1, SOCK_STREAM | SOCK_CLOEXEC)}},
    {SCMP_SYS(prctl), 2, {IS(0, PR_SET_PDEATHSIG), IS(1, SIGKILL)}},
    // Limits can be read, but only the process's own on open files can be set: that is how LLVM is
    // kept from opening any.
    {SCMP_SYS(prlimit64), 1, {IS(2, 0)}},
    {SCMP_SYS(prlimit64), 2, {IS(0, 0), IS(1, RLIMIT_NOFILE)}},
    // Times can be set only on an open file.
    {SCMP_SYS(utimensat), 1, {IS(1, 0)}},
    {SCMP_SYS(fcntl), 1, {IS(1, F_GETFD)}},
    {SCMP_SYS(fcntl), 1, {IS(1, F_SETFD)}},
    {SCMP_SYS(fcntl), 1, {IS(1, F_GETFL)}},
    {SCMP_SYS(fcntl), 1, {IS(1, F_DUPFD_CLOEXEC)}},
};

static void filter_free(scmp_filter_ctx *filter) {
  seccomp_release(*filter);
}

// As in libseccomp, the result is 0 or a negated errno.
static int allow_all(scmp_filter_ctx filter, const int *calls, size_t count) {
  int result = 0;
  for (size_t i = 0; result == 0 && i < count; i++)
    result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, calls[i], 0);
  return result;
}

static bool restrict_calls(bool for_sanitizer, Error *error) {
  SCOPED(filter_free) scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
  if (!filter)
    return FAIL(error, ERROR_INTERNAL, "cannot make a seccomp filter");
  // Otherwise libseccomp reports any refusal by the kernel as ECANCELED.
  int result = seccomp_attr_set(filter, SCMP_FLTATR_API_SYSRAWRC, 1);
  if (result == 0)
    result = allow_all(filter, plain_calls, COUNT_OF(plain_calls));
  for (size_t i = 0; result == 0 && i < COUNT_OF(conditional_calls); i++)
    result = seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, conditional_calls[i].call,
                                    conditional_calls[i].count, conditional_calls[i].conditions);
  if (result == 0 && for_sanitizer)
    result = allow_all(filter, sanitizer_calls, COUNT_OF(sanitizer_calls));
  if (result == 0)
    result = seccomp_load(filter);
  errno = -result;
  return result == 0 || FAIL_SYSTEM(error, "cannot load the seccomp filter");
}

// Null unless a sanitizer's runtime is linked in.
const char *sanitizer_report_path(void) __asm__("__sanitizer_get_report_path")
    __attribute__((weak));

bool sandbox_enter(char *const *grants, LandlockCover *cover, Error *error) {
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
    return FAIL_SYSTEM(error, "cannot give up new privileges");
  const char *report_path = sanitizer_report_path ? sanitizer_report_path() : NULL;
  return restrict_files(grants, report_path, cover, error) &&
         restrict_calls(report_path != NULL, error);
}
