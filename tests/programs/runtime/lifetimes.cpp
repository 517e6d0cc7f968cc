#include <csetjmp>
#include <cstdlib>
#include <sys/mman.h>

static jmp_buf landing;
static void (*volatile unseen_free)(void *) = free;
static void *(*volatile unseen_malloc)(size_t) = malloc;

extern "C" void touch(char *byte) {
  *byte = 1;
}

static void descend(int depth, bool throws) {
  char in_frame[100];
  touch(in_frame);
  if (depth > 1)
    descend(depth - 1, throws);
  else if (throws)
    throw 1;
  else
    longjmp(landing, 1);
}

int main() {
  for (int i = 0; i < 5; i++) {
    try {
      descend(300, true);
    } catch (int) {
    }
    if (!setjmp(landing))
      descend(300, false);
  }

  for (int i = 0; i < 5; i++) {
    char *bytes = (char *)malloc(1000); // freed unseen
    touch(bytes);
    unseen_free(bytes);
  }

  char *freed = (char *)malloc(500); // freed
  touch(freed);
  free(freed);
  touch((char *)unseen_malloc(500));

  const int part = 1 << 16, access = PROT_READ | PROT_WRITE, flags = MAP_PRIVATE | MAP_ANONYMOUS;
  for (int i = 0; i < 2; i++) {
    char *pages = (char *)mmap(nullptr, 3 * part, access, flags, -1, 0); // mapped
    munmap(pages + part, part);
    touch(pages);
    touch(pages + 2 * part);
  }
}
