// Prints how often its malloc was called, which the runtime must not change.
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static _Alignas(16) char pool[1 << 20];
static size_t used;
static int calls;

void *malloc(size_t size) {
  calls++;
  used += (size + 15) / 16 * 16;
  return pool + sizeof pool - used;
}

void *calloc(size_t count, size_t size) {
  return malloc(count * size);
}
void *realloc(void *old, size_t size) {
  return old ? memmove(malloc(size), old, size) : malloc(size);
}
void free(void *old) {}

int main(void) {
  char *text = malloc(16); // text
  return write(1, text, snprintf(text, 16, "%d", calls)) < 0;
}
