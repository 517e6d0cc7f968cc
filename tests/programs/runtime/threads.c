// Usage: threads WAVES. Each wave has four threads, and one more is still running at exit.
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_key_t key;
static sem_t lingering;

void step(void) {}

static void at_thread_end(void *unused) {
  step();
}

static void *work(void *argument) {
  long *mains = argument;
  pthread_setspecific(key, mains);
  for (int i = 0; i < 5000; i++) {
    long *cell = malloc(8); // cell
    *cell = *mains;
    cell = realloc(cell, 64); // grown
    cell[7] = cell[0];
    free(cell);
    step();
  }
  return NULL;
}

static void *linger(void *unused) {
  step();
  sem_post(&lingering);
  for (;;)
    pause();
}

int main(int argc, char **argv) {
  long on_mains_stack = 1;
  pthread_t threads[4];
  pthread_key_create(&key, at_thread_end);
  for (int wave = atoi(argv[1]); wave > 0; wave--) {
    for (int i = 0; i < 4; i++)
      pthread_create(&threads[i], NULL, work, &on_mains_stack);
    for (int i = 0; i < 4; i++)
      pthread_join(threads[i], NULL);
  }
  sem_init(&lingering, 0, 0);
  pthread_create(&threads[0], NULL, linger, NULL);
  sem_wait(&lingering);
}
