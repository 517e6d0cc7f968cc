// Reaches one leaf by every kind of way. Each way calls it a different number of times.
#include <csetjmp>
#include <cstdlib>
#include <pthread.h>

#define KEPT extern "C" __attribute__((noinline))

static thread_local volatile int sink;
static std::jmp_buf back;

KEPT void leaf() {
  sink = 1;
}

__attribute__((always_inline)) static void leaves(int count) {
  while (count--)
    leaf();
}

KEPT void thrower() {
  leaves(1);
  throw 1;
}

KEPT void passer() {
  thrower();
  sink = 2;
}

KEPT void catcher() {
  try {
    passer();
  } catch (int) {
    leaves(2);
  }
}

KEPT void jumper() {
  leaves(3);
  std::longjmp(back, 1); // NOLINT(cert-err52-cpp,modernize-avoid-setjmp-longjmp)
}

KEPT void lander() {
  if (!setjmp(back)) // NOLINT(cert-err52-cpp,modernize-avoid-setjmp-longjmp)
    jumper();
  leaves(4);
}

KEPT void recurser(int depth) { // NOLINT(misc-no-recursion)
  if (depth == 0) {
    leaves(1);
    return;
  }
  recurser(depth - 1);
  recurser(depth - 1);
  sink = 3;
}

KEPT int comparer(const void *, const void *) {
  leaves(1);
  return 0;
}

KEPT void *worker(void *) {
  leaves(5);
  return nullptr;
}

int main() {
  catcher();
  lander();
  recurser(16);
  char three[3] = {};
  void (*volatile sort)(void *, size_t, size_t, int (*)(const void *, const void *)) = std::qsort;
  sort(three, 3, 1, comparer);
  pthread_t threads[3];
  for (pthread_t &thread : threads)
    pthread_create(&thread, nullptr, worker, nullptr);
  for (pthread_t &thread : threads)
    pthread_join(thread, nullptr);
  leaves(6);
}
