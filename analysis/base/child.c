#include "analysis/base/child.h"

#include "analysis/base/file.h"
#include "analysis/base/protocol.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

typedef struct {
  size_t code;
  size_t size;
} OutputHeader;

static int wait_for(pid_t pid) {
  int status = 0;
  while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

_Noreturn static void end_like(int status) {
  if (WIFSIGNALED(status))
    (void)raise(WTERMSIG(status));
  _exit(WIFEXITED(status) && WEXITSTATUS(status) ? WEXITSTATUS(status) : EXIT_FAILURE);
}

static pid_t fork_dependent(void) {
  pid_t parent = getpid();
  pid_t pid = fork();
  if (pid == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent))
    _exit(EXIT_FAILURE);
  return pid;
}

void child_free(Child *child) {
  if (child->pid <= 0)
    return;
  kill(child->pid, SIGKILL);
  wait_for(child->pid);
  file_close(&child->socket);
  child->pid = 0;
}

bool child_start(Child *child, Error *error) {
  int pair[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0)
    return FAIL_SYSTEM(error, "cannot make a socket for a child process");
  SCOPED(file_close) int parent_end = pair[0];
  SCOPED(file_close) int child_end = pair[1];
  pid_t pid = fork_dependent();
  if (pid < 0)
    return FAIL_SYSTEM(error, "cannot start a child process");
  *child = (Child){pid, file_take(pid ? &parent_end : &child_end)};
  return true;
}

bool child_branch(void) {
  pid_t pid = fork_dependent();
  if (pid < 0) {
    perror("cannot start a child process");
    _exit(EXIT_FAILURE);
  }
  int status = pid ? wait_for(pid) : 0;
  if (status != 0)
    end_like(status);
  return pid == 0;
}

void child_send(const Child *self, Text output, const Error *failure) {
  if (failure)
    output = text_of(failure->message);
  OutputHeader header = {failure ? failure->code : ERROR_NONE, output.size};
  Error error;
  if (!socket_send(self->socket, (Text){(const char *)&header, sizeof header}, &error) ||
      !socket_send(self->socket, output, &error))
    _exit(EXIT_FAILURE);
}

bool child_receive(Child *child, Buffer *output, Error *error) {
  OutputHeader header;
  output->size = 0;
  if (!socket_receive(child->socket, &header, sizeof header, error))
    end_like(wait_for(child->pid));
  char *bytes = buffer_reserve(output, header.size);
  if (!bytes)
    return FAIL_MEMORY(error);
  if (!socket_receive(child->socket, bytes, header.size, error))
    end_like(wait_for(child->pid));
  output->size = header.size;
  return header.code == ERROR_NONE ||
         FAIL(error, (ErrorCode)header.code, "%.*s", (int)header.size, bytes);
}

bool child_answers_within(const Child *child, int64_t nanoseconds) {
  enum { POLL_MILLISECONDS = 10 };
  clockid_t clock = 0;
  struct timespec used = {0};
  struct pollfd answer = {child->socket, .events = POLLIN};
  while (poll(&answer, 1, POLL_MILLISECONDS) <= 0)
    if (clock_getcpuclockid(child->pid, &clock) != 0 || clock_gettime(clock, &used) != 0 ||
        used.tv_sec * 1000000000 + used.tv_nsec > nanoseconds)
      return false;
  char byte = 0;
  return recv(child->socket, &byte, 1, MSG_PEEK) == 1;
}
