// Usage: churn ROUNDS. Replaces objects at random, and prints its peak memory in KiB and the bytes
// that it stored in each kind.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { LIVE = 2000 };

static char *objects[LIVE];
static long stored[2];

static void *replace_some(void *unused) {
  for (int i = 0; i < 1000; i++) {
    int victim = rand() % LIVE, size = 1 + rand() % 200, kind = rand() % 2;
    free(objects[victim]);
    if (kind)
      objects[victim] = malloc(size); // odd
    else
      objects[victim] = malloc(size); // even
    objects[victim][size - 1] = 1;
    stored[kind]++;
  }
  return NULL;
}

int main(int argc, char **argv) {
  for (int round = atoi(argv[1]); round > 0; round--) {
    pthread_t thread;
    pthread_create(&thread, NULL, replace_some, NULL);
    pthread_join(thread, NULL);
  }
  char line[256];
  long peak = 0;
  for (FILE *status = fopen("/proc/self/status", "r"); status && fgets(line, sizeof line, status);)
    sscanf(line, "VmHWM: %ld", &peak);
  printf("%ld %ld %ld\n", peak, stored[0], stored[1]);
}
