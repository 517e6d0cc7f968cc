// Stands in for libFuzzer in an ordinary build: runs the target once on each file that is named.
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

static void replay(const char *path) {
  Error error = {0};
  struct stat status;
  SCOPED(file_close) int file = open(path, O_RDONLY | O_CLOEXEC);
  REQUIRE(file >= 0 && fstat(file, &status) == 0);
  size_t size = (size_t)status.st_size;
  uint8_t *bytes = malloc(larger(size, 1));
  REQUIRE(bytes && file_read_at(file, 0, bytes, size, &error));
  LLVMFuzzerTestOneInput(bytes, size);
  free(bytes);
}

int main(int count, char **paths) {
  for (int i = 1; i < count; i++) {
    (void)fprintf(stderr, "Running: %s\n", paths[i]);
    replay(paths[i]);
  }
  return 0;
}
