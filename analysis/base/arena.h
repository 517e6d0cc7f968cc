// Memory and other resources that are released together.
#pragma once

#include "analysis/base/error.h"
#include "analysis/base/text.h"

typedef struct {
  struct ArenaBlock *blocks;
  struct ArenaCleanup *cleanups;
  size_t used; // Of the newest block.
} Arena;

// Runs the cleanups, newest first, and frees the memory. The arena can be used again.
void arena_free(Arena *arena);

// Zeroed memory for `count` items, aligned for any type.
MUST_CHECK void *arena_allocate(Arena *arena, size_t count, size_t size, Error *error);
#define ARENA_NEW(arena, Type, count, error)                                                       \
  ((Type *)arena_allocate(arena, count, sizeof(Type), error))

// These give strings that end in NUL.
MUST_CHECK char *arena_string(Arena *arena, Text text, Error *error);
MUST_CHECK char *arena_printf(Arena *arena, Error *error, const char *format, ...) PRINTF_LIKE(3);
// Replaces `*text` with a copy in the arena, which also ends in NUL.
MUST_CHECK bool arena_keep(Arena *arena, Text *text, Error *error);

// Makes the arena call release(resource) when it is freed, or at once if this fails.
MUST_CHECK bool arena_adopt(Arena *arena, void *resource, void (*release)(void *), Error *error);
// An empty arena that is freed with the outer one, if it has not been before.
MUST_CHECK Arena *arena_new_inner(Arena *outer, Error *error);
