#include "analysis/base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct ArenaBlock {
  struct ArenaBlock *older;
  size_t capacity;
  alignas(max_align_t) char bytes[];
} ArenaBlock;

typedef struct ArenaCleanup {
  struct ArenaCleanup *older;
  void (*release)(void *);
  void *resource;
} ArenaCleanup;

void arena_free(Arena *arena) {
  for (ArenaCleanup *cleanup = arena->cleanups; cleanup; cleanup = cleanup->older)
    cleanup->release(cleanup->resource);
  for (ArenaBlock *block = arena->blocks, *older = NULL; block; block = older) {
    older = block->older;
    free(block);
  }
  *arena = (Arena){0};
}

static bool add_block(Arena *arena, size_t size, Error *error) {
  size_t usual = arena->blocks ? smaller(arena->blocks->capacity * 2, MIB) : 2 * KIB;
  size_t capacity = larger(size, usual);
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
  capacity = size; // With a block for each allocation, AddressSanitizer sees where each ends.
#endif
  ArenaBlock *block = capacity < SIZE_MAX / 2 ? malloc(sizeof *block + capacity) : NULL;
  if (!block)
    return FAIL_MEMORY(error);
  block->older = arena->blocks;
  block->capacity = capacity;
  arena->blocks = block;
  arena->used = 0;
  return true;
}

static char *take(Arena *arena, size_t size, size_t alignment, Error *error) {
  size_t start = (arena->used + alignment - 1) & ~(alignment - 1);
  if (!arena->blocks || start > arena->blocks->capacity || size > arena->blocks->capacity - start) {
    if (!add_block(arena, size, error))
      return NULL;
    start = 0;
  }
  arena->used = start + size;
  return arena->blocks->bytes + start;
}

void *arena_allocate(Arena *arena, size_t count, size_t size, Error *error) {
  size_t total = 0;
  if (__builtin_mul_overflow(count, size, &total))
    total = SIZE_MAX;
  char *memory = take(arena, total, alignof(max_align_t), error);
  return memory ? memset(memory, 0, total) : NULL;
}

char *arena_string(Arena *arena, Text text, Error *error) {
  char *copy = take(arena, text.size + 1, 1, error);
  if (!copy)
    return NULL;
  if (text.size)
    memcpy(copy, text.data, text.size);
  copy[text.size] = '\0';
  return copy;
}

char *arena_printf(Arena *arena, Error *error, const char *format, ...) {
  char *formatted = NULL;
  va_list arguments;
  va_start(arguments, format);
  int size = vasprintf(&formatted, format, arguments);
  va_end(arguments);
  if (size < 0) {
    FAIL_MEMORY(error);
    return NULL;
  }
  char *copy = arena_string(arena, (Text){formatted, (size_t)size}, error);
  free(formatted);
  return copy;
}

bool arena_keep(Arena *arena, Text *text, Error *error) {
  const char *copy = arena_string(arena, *text, error);
  if (copy)
    text->data = copy;
  return copy != NULL;
}

bool arena_adopt(Arena *arena, void *resource, void (*release)(void *), Error *error) {
  ArenaCleanup *cleanup = ARENA_NEW(arena, ArenaCleanup, 1, error);
  if (!cleanup) {
    release(resource);
    return false;
  }
  *cleanup = (ArenaCleanup){arena->cleanups, release, resource};
  arena->cleanups = cleanup;
  return true;
}

static void release_inner(void *arena) {
  arena_free(arena);
}

Arena *arena_new_inner(Arena *outer, Error *error) {
  Arena *inner = ARENA_NEW(outer, Arena, 1, error);
  return inner && arena_adopt(outer, inner, release_inner, error) ? inner : NULL;
}
