// Whole reads and writes on descriptors.
#pragma once

#include "analysis/base/arena.h"

#include <sys/stat.h>

// For SCOPED(file_close) int file = open(...). It does nothing for -1, and leaves -1.
void file_close(int *file);

// Hands a SCOPED descriptor to a new owner.
static inline int file_take(int *file) {
  int taken = *file;
  *file = -1;
  return taken;
}

// Makes the arena close it, or closes it now. It takes the -1 of a failure that set the error.
MUST_CHECK bool file_adopt(Arena *arena, int file, Error *error);
// Opens a file until the arena is freed. -1 on failure.
MUST_CHECK int file_open_to_read(Arena *arena, const char *path, Error *error);

MUST_CHECK bool file_size(int file, uint64_t *size, Error *error);
// A file that ends early is an error.
MUST_CHECK bool file_read_at(int file, uint64_t offset, void *bytes, size_t size, Error *error);
MUST_CHECK bool file_write_at(int file, uint64_t offset, Text bytes, Error *error);
// A read-write file with no name, which vanishes when it is closed. Returns -1 on failure.
MUST_CHECK int file_scratch(const char *directory, Error *error);

// Opens the directory that holds an absolute path without following any link, and points `name` at
// the path's last part. As with open, a failure is -1 with errno set.
MUST_CHECK int file_open_parent(const char *path, const char **name);

// Gives an open file, such as one from file_scratch, a name or one more.
MUST_CHECK bool file_link(int file, const char *path, Error *error);

static inline uint64_t file_disk_usage(const struct stat *status) {
  return (uint64_t)status->st_blocks * 512;
}

// The bytes that an ordinary user may still write to the file system of `path`.
MUST_CHECK bool path_free_space(const char *path, uint64_t *bytes, Error *error);
// Both paths are absolute and resolved.
bool path_is_within(const char *path, const char *directory);
// Makes a folder and those above it, for their owner alone.
MUST_CHECK bool path_make_directories(const char *path, Error *error);
// Removes a file or a whole folder, if it is there. It follows no link.
MUST_CHECK bool path_remove_tree(const char *path, Error *error);
