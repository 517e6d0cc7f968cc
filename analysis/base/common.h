// The conventions that every file shares.
//
// Failure: a function that can fail takes an Error last, and returns false or NULL with it set.
// Ownership: a zeroed struct is empty and valid, and THING_free releases it. Pointers passed in are
// borrowed. A function that takes an Arena returns memory that lives as long as the arena.
// Cleanup: locals are released by SCOPED, so that any line may return.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SCOPED(release) __attribute__((cleanup(release)))
#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define UNUSED __attribute__((unused))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define KIB ((uint64_t)1 << 10)
#define MIB ((uint64_t)1 << 20)
#define GIB ((uint64_t)1 << 30)

static inline uint64_t smaller(uint64_t a, uint64_t b) {
  return a < b ? a : b;
}

static inline uint64_t larger(uint64_t a, uint64_t b) {
  return a > b ? a : b;
}
