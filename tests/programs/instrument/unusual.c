// Constructs that leave little room for added code.
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

_Thread_local int per_thread;
atomic_long shared;
int started;
volatile int five = 5;
jmp_buf back;

__attribute__((constructor)) void first(void) {
  started = five;
}
__attribute__((destructor)) void last(void) {
  puts("last");
}

__attribute__((naked)) void bare(void) {
  __asm__("ret");
}

APART static int chosen(void) {
  return five + 2;
}
static int (*resolve(void))(void) {
  return chosen;
}
int indirect(void) __attribute__((ifunc("resolve")));

// Deep enough to overflow the stack if the calls stop being jumps.
APART long pong(long n);
APART long ping(long n) {
  volatile long local = n;
  if (local == 0)
    return 42;
  __attribute__((musttail)) return pong(n - 1);
}
APART long pong(long n) {
  __attribute__((musttail)) return ping(n);
}

APART int add_all(int count, ...) {
  va_list list;
  va_start(list, count);
  int sum = 0;
  while (count--)
    sum += va_arg(list, int);
  va_end(list);
  return sum;
}

APART int dispatch(const char *code) {
  static void *const labels[] = {&&stop, &&add, &&twice};
  int value = 0;
  goto *labels[*code++ - '0'];
add:
  value += 3;
  goto *labels[*code++ - '0'];
twice:
  value *= 2;
  goto *labels[*code++ - '0'];
stop:
  return value;
}

APART int assembly_jump(int value) {
  __asm__ goto("" ::"r"(value)::other);
  return value + 1;
other:
  return value;
}

APART size_t growing(int most) {
  size_t total = 0;
  for (int size = 1; size <= most; size++) {
    char text[size + 1];
    memset(text, 'x', size);
    text[size] = 0;
    total += strlen(text);
  }
  return total;
}

APART void leap(int value) {
  if (value < five)
    longjmp(back, value + 1);
}

APART void leave(int status) {
  exit(status);
}

int main(void) {
  static int leaps;
  setjmp(back);
  leap(leaps++);
  bare();
  for (int i = 0; i < five; i++) {
    per_thread += i;
    long expected = atomic_fetch_add(&shared, 2) + 2;
    atomic_compare_exchange_strong(&shared, &expected, expected + 1);
  }
  printf("%d %d %d %ld %d %ld %d %d %d %zu\n", started, leaps, per_thread, shared, indirect(),
         ping(five * 200000), add_all(3, five, 6, 7), dispatch("12120"), assembly_jump(five),
         growing(five));
  leave(3);
}
