#include <stdint.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

void fill(long *cells, int count) {
  for (int i = 0; i < count; i++)
    cells[i] = i;
}

int main(void) {
  long *cells = malloc(80); // first
  if (realloc(cells, SIZE_MAX / 2))
    return 1;
  fill(cells, 10);
  if (chdir("/") != 0)
    return 1;
  if (fork() == 0) {
    fill(cells, 3);
    cells = realloc(cells, 8000); // grown
    fill(cells, 1000);
    _exit(0);
  }
  wait(NULL);
  if (vfork() == 0)
    _exit(0);
  fill(cells, 1);
}
