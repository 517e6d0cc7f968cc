// An extent of an open file, and ways to look into it without reading it all.
#pragma once

#include "analysis/input/listing.h"

#include <sys/stat.h>

typedef struct {
  int file; // Borrowed.
  Extent extent;
  const char *memory; // If set, the extent's bytes are here, and the file is not read.
} Source;

// Both ends are clamped to the source.
Source source_slice(const Source *source, uint64_t offset, uint64_t size);
// Maps the bytes for as long as the arena lives. Pages are read when they are touched.
MUST_CHECK bool source_map(const Source *source, Arena *arena, Text *bytes, Error *error);

enum { WINDOW_SIZE = 2048 };

// Serves nearby small reads with one system call.
typedef struct {
  Source source;
  uint64_t offset;
  size_t size;
  char bytes[WINDOW_SIZE];
} Window;

void window_open(Window *window, const Source *source);
// Gives the `size` bytes at `offset`, up to WINDOW_SIZE, or fewer where the source ends. They last
// until the next call.
MUST_CHECK bool window_read(Window *window, uint64_t offset, size_t size, Text *bytes,
                            Error *error);

// The unsigned number in `size` bytes at `offset`. Bytes past the end count as 0.
uint64_t number_at(Text bytes, size_t offset, size_t size, bool big_endian);

// The Extent.stamp of a corpus file; never 0.
uint64_t stamp_of(const struct stat *status);
