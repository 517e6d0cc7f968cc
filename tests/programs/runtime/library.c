static long calls;

void library_fill(long *cells) {
  cells[0] = ++calls;
}

__attribute__((destructor)) static void library_end(void) {}
