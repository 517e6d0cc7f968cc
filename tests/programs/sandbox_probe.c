// Enters the workers' sandbox, tries one thing, and prints "ok" or the name of the errno.
//
//   sandbox_probe free|confined|no-landlock ACTION TARGET [--read DIR | --write DIR]...
#include "analysis/worker/sandbox.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static long send_to_port(int type, const char *port) {
  struct sockaddr_in address = {AF_INET, htons(atoi(port)), {htonl(INADDR_LOOPBACK)}};
  int sender = socket(AF_INET, type, 0);
  return sender < 0 ? -1 : connect(sender, (struct sockaddr *)&address, sizeof address);
}

static long send_from_pair(const char *path) {
  struct sockaddr_un address = {AF_UNIX};
  snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
  int pair[2];
  if (socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, pair) != 0)
    return -1;
  return sendto(pair[0], "x", 1, 0, (struct sockaddr *)&address, sizeof address);
}

static long attempt(const char *action, const char *target) {
#define ACTION(name, call)                                                                         \
  if (strcmp(action, name) == 0)                                                                   \
  return call
  ACTION("read", open(target, O_RDONLY));
  ACTION("write", open(target, O_WRONLY | O_CREAT, 0600));
  ACTION("empty", open(target, O_RDONLY | O_TRUNC));
  ACTION("remove", unlink(target));
  ACTION("chmod", chmod(target, 0600));
  ACTION("symlink", symlink("nowhere", target));
  ACTION("tcp", send_to_port(SOCK_STREAM, target));
  ACTION("udp", send_to_port(SOCK_DGRAM, target));
  ACTION("datagram", send_from_pair(target));
  ACTION("exec", execl(target, target, "ok", NULL));
  ACTION("signal", kill(atoi(target), 0));
  ACTION("trace", ptrace(PTRACE_TRACEME, 0, NULL, NULL));
  ACTION("unshare", unshare(CLONE_FILES));
  ACTION("set-limit", setrlimit(RLIMIT_CORE, &(struct rlimit){0}));
  ACTION("outlive", prctl(PR_SET_PDEATHSIG, 0));
  abort();
}

// Makes this kernel answer as one without Landlock does.
static void hide_landlock(void) {
  scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
  if (seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(landlock_create_ruleset), 0) != 0 ||
      seccomp_load(filter) != 0)
    abort();
}

int main(int argc, char **argv) {
  if (argc < 4)
    return 2;
  if (strcmp(argv[1], "no-landlock") == 0)
    hide_landlock();
  LandlockCover cover;
  Error error;
  if (strcmp(argv[1], "free") != 0 && !sandbox_enter(argv + 4, &cover, &error)) {
    fputs(error.message, stderr);
    return 1;
  }
  puts(attempt(argv[2], argv[3]) >= 0 ? "ok" : strerrorname_np(errno));
  return 0;
}
