// C that includes no header, so that it compiles for any target.
typedef float Floats __attribute__((vector_size(16)));
typedef int Integers __attribute__((vector_size(16)));
typedef struct {
  double weight;
  long items[6];
  unsigned flag : 1, kind : 5;
} Record;
typedef struct {
  float x, y;
} Point;

extern int report(const char *format, ...);
extern void consume(void *);
static _Thread_local int depth;
static _Atomic int counter;

static int twice(int x) {
  return 2 * x;
}
static int fibonacci(int n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}
__attribute__((weak)) int negate(int x) {
  return -x;
}
int (*const operations[])(int) = {twice, fibonacci, negate, twice};
__attribute__((constructor)) static void start(void) {
  depth = report("start %p", twice);
}
__attribute__((used)) static void kept(void) {
  depth++;
}

int dispatch(unsigned which, int x) {
  switch (which) {
  case 0:
  case 7:
    return operations[x & 3](x);
  case 1:
    x /= depth;
    __attribute__((fallthrough));
  case 2:
    return x % 7 + which / 3 + which % x;
  case 900:
    __builtin_unreachable();
  case 901:
    __builtin_trap();
  }
  return (x >> 2) ^ (which >> 3 | x << 1);
}

int interpret(const unsigned char *code) {
  static void *const labels[] = {&&add, &&shift, &&stop};
  int value = 0;
  goto *labels[*code++];
add:
  value += *code++;
  goto *labels[*code++];
shift:
  value <<= 1;
  goto *(value ? labels[*code++] : &&stop);
stop:
  return value;
}

#ifndef __wasm__
int jump_from_assembly(int x) {
  __asm__ volatile("" : "+r"(x) : : "memory");
  __asm__ goto("" : : "r"(x) : : taken, other);
  return x;
taken:
  return 1;
other:
  return report("other");
}
#endif

double sum_arguments(int count, ...) {
  __builtin_va_list list, copy;
  __builtin_va_start(list, count);
  __builtin_va_copy(copy, list);
  double sum = __builtin_va_arg(copy, int);
  while (count--)
    sum += __builtin_va_arg(list, double);
  __builtin_va_end(copy);
  __builtin_va_end(list);
  return sum;
}

int atomics(int *place, int expected) {
  counter += 2;
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  while (!__atomic_compare_exchange_n(place, &expected, expected + 1, 1, __ATOMIC_ACQ_REL,
                                      __ATOMIC_RELAXED))
    __atomic_store_n(place + 1, counter, __ATOMIC_RELEASE);
  return __atomic_exchange_n(place, 0, __ATOMIC_ACQUIRE);
}

Floats vectors(Floats a, Floats b, int lane) {
  Integers less = a < b;
  a[lane] = -b[1];
  return __builtin_shufflevector(a, b, 0, 5, 2, 7) * __builtin_convertvector(less, Floats) +
         (Floats){1, 2, 3, 4};
}

void multiply(int n, float *restrict out, const float *a, const float *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        out[i * n + k] += a[i * n + j] * b[j * n + k];
}

unsigned reduce(const unsigned char *bytes, unsigned long size) {
  unsigned sum = 0;
  for (unsigned long i = 0; i < size; i++)
    sum += bytes[i] > 9 ? bytes[i] : 3;
  return sum;
}

Record records(Record record, int size) {
  char scratch[size];
  Record empty = {0};
  consume(scratch);
  consume(&empty);
  record.kind += __builtin_popcount(size);
  record.flag = __builtin_mul_overflow(size, size, &size);
  return __builtin_expect(size, 0) ? record : empty;
}

Point numbers(Point p, long double wide, _Complex double z) {
  z *= z;
  return (Point){__builtin_fabsf(p.y) / (unsigned)wide, (float)__real__ z - (long)p.x};
}

int irreducible(int x) {
  if (x & 1)
    goto second;
first:
  x = negate(x);
second:
  if (report("%d", x))
    goto first;
  return x;
}
