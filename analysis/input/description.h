// The extract_ir layout: a folder whose corpus_description.json lists its modules.
#pragma once

#include "analysis/input/walk.h"

#include "analysis/read/dataset.h"

// A directory on disk or in an archive.
typedef struct {
  const char *name; // What the names of its modules start with.
  uint64_t depth;
  // Opens a file by its path in the folder, for as long as the arena lives.
  bool (*open)(const void *context, const char *path, Arena *arena, Source *source, Error *error);
  const void *context;
} Folder;

// Like list_file, it gives false only for what ends the job.
MUST_CHECK bool list_described(Walk *walk, const Folder *folder, Error *error);

// The path without empty and "." components.
MUST_CHECK const char *path_tidy(Arena *arena, Text path, Error *error);
