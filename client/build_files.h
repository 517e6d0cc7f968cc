// Which files of a build are worth sending or keeping, and what they are called there.
#pragma once

#include "analysis/base/interner.h"

typedef struct {
  const char *path; // Absolute.
  const char *name;
  uint64_t size;
} BuildFile;

typedef ARRAY(BuildFile) BuildFileList;

typedef struct {
  // Names are relative to this folder: the working one if it holds every path that was given, and
  // otherwise the nearest that does. A source from elsewhere is named by its whole path, below
  // `_sources`.
  const char *base;
  BuildFileList given; // In order of their names, and none lies within another.
  BuildFileList files; // What analyses read in them.
  BuildFileList sources;
  size_t skipped; // The other files.
  Arena arena;
} BuildFiles;

void build_files_free(BuildFiles *build);
// Fills in `base` and `given`.
MUST_CHECK bool build_files_name(BuildFiles *build, const char *const *paths, size_t count,
                                 Error *error);
// Then fills in the rest. A file that cannot be read is an error, so that none goes missing unseen.
MUST_CHECK bool build_files_find(BuildFiles *build, Error *error);
