// seccomp: the system calls that a worker may make. Any other fails with ENOSYS, on which the C
// library falls back from a call that is newer than this list.
#include "analysis/worker/sandbox_layers.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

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

bool sandbox_restrict_calls(bool for_sanitizer, Error *error) {
  SCOPED(filter_free) scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
  if (!filter)
    return FAIL(error, ERROR_INTERNAL, "cannot make a seccomp filter");
  int result = allow_all(filter, plain_calls, COUNT_OF(plain_calls));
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
