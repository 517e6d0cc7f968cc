// Memory, the registry's lock and messages, all without malloc or stdio's streams.
#include "analysis/runtime/internal.h"

static bool is_out_of_memory;

static struct {
  pthread_mutex_t mutex;
  sigset_t saved_signals;
  int saved_errno, saved_cancel_state;
} registry = {.mutex = PTHREAD_MUTEX_INITIALIZER};

void *pages_map(size_t size) {
  int saved_errno = errno;
  void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  errno = saved_errno;
  if (pages != MAP_FAILED)
    return pages;
  POKE(is_out_of_memory, true);
  return NULL;
}

bool pages_ran_out(void) {
  return PEEK(is_out_of_memory);
}

void *pool_take(Pool *pool, size_t size) {
  enum { POOL_STEP = 256 * 1024 };
  if (size > POOL_STEP / 4)
    return pages_map(size);
  if (size > pool->left) {
    pool->next = (char *)pages_map(POOL_STEP);
    pool->left = pool->next ? POOL_STEP : 0;
    if (!pool->next)
      return NULL;
  }
  pool->left -= size;
  pool->next += size;
  return pool->next - size;
}

void registry_lock(void) {
  int saved_errno = errno;
  sigset_t all, saved_signals;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &saved_signals);
  pthread_mutex_lock(&registry.mutex);
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &registry.saved_cancel_state);
  registry.saved_signals = saved_signals;
  registry.saved_errno = saved_errno;
}

void registry_unlock(void) {
  int saved_errno = registry.saved_errno, saved_cancel_state = registry.saved_cancel_state;
  sigset_t saved_signals = registry.saved_signals;
  pthread_mutex_unlock(&registry.mutex);
  pthread_setcancelstate(saved_cancel_state, NULL);
  pthread_sigmask(SIG_SETMASK, &saved_signals, NULL);
  errno = saved_errno;
}

void complain(const char *piece, ...) {
  char line[PATH_MAX + 256] = "irstat: ";
  size_t size = strlen(line);
  va_list rest;
  va_start(rest, piece);
  for (; piece; piece = va_arg(rest, const char *))
    for (const char *next = piece; *next && size < sizeof line - 1; next++)
      line[size++] = *next;
  va_end(rest);
  line[size++] = '\n';
  while (write(STDERR_FILENO, line, size) < 0 && errno == EINTR) {
  }
}
