// Usage: loading PLUGIN. A thread calls the plugin, and ends after it has been closed.
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

void library_fill(long *cells);

static void *use_plugin(void *path) {
  long *cells = malloc(8); // for the plugin
  for (int i = 0; i < 3; i++) {
    void *plugin = dlopen(path, RTLD_NOW);
    ((void (*)(long *))dlsym(plugin, "plugin_fill"))(cells);
    dlclose(plugin);
  }
  return cells;
}

int main(int argc, char **argv) {
  library_fill(malloc(8)); // for the library
  pthread_t thread;
  pthread_create(&thread, NULL, use_plugin, argv[1]);
  pthread_join(thread, NULL);
}
