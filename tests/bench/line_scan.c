// The least that a reader of YAML remarks can do: find each line, and see whether it starts one.
// Usage: line_scan FILE... It prints the number of remarks.
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t count_remarks(const char *text, const char *end) {
  size_t count = 0;
  for (const char *line_end; (line_end = memchr(text, '\n', end - text)); text = line_end + 1)
    count += line_end - text >= 5 && memcmp(text, "--- !", 5) == 0;
  return count;
}

int main(int argc, char **argv) {
  size_t count = 0;
  for (int i = 1; i < argc; i++) {
    int file = open(argv[i], O_RDONLY);
    off_t size = file < 0 ? -1 : lseek(file, 0, SEEK_END);
    char *text = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0) : "";
    if (text == MAP_FAILED) {
      perror(argv[i]);
      return 1;
    }
    count += count_remarks(text, text + size);
    close(file);
  }
  printf("%zu\n", count);
  return 0;
}
