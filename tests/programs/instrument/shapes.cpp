// Compiled twice, so that the linker has two copies of all that is inline.
extern "C" int printf(const char *, ...);

inline int destroyed = printf("once\n") * 0;
inline thread_local int depth = printf("here\n") * 0;

struct Guard {
  virtual ~Guard() {
    destroyed++;
  }
};

__attribute__((noinline)) inline int next() {
  static int count;
  return ++count;
}

template <class T> __attribute__((noinline)) T checked(T value) {
  Guard guard;
  depth++;
  if (next() % 2 == 0)
    throw value;
  return value;
}

#ifndef SECOND
int other(int value);

int main() {
  int sum = 0;
  for (int i = 0; i < 6; i++) {
    try {
      sum += i < 3 ? checked(i) : other(i);
    } catch (int thrown) {
      sum += 100 * thrown;
    }
  }
  printf("%d %d %d\n", sum, destroyed, depth);
}
#else
int other(int value) {
  Guard guard;
  int *copy = new int(checked(value));
  value = *copy;
  delete copy;
  return value;
}
#endif
