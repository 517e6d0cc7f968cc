// Usage: endings exit|exec
#include <cstdlib>
#include <cstring>
#include <unistd.h>

extern "C" void step() {}

static struct Static {
  ~Static() {
    step();
  }
} object;

__attribute__((destructor(101))) static void last_destructor() {
  step();
}

static void leave() {
  exit(7);
}

int main(int, char **argv) {
  atexit(step);
  step();
  if (strcmp(argv[1], "exec") == 0) {
    execl("/nonexistent", "", nullptr);
    execl(argv[0], argv[0], "exit", nullptr);
  }
  leave();
  step();
}
