// Tells which paths of two builds name the same file, though the builds ran in other directories.
#pragma once

#include "analysis/base/interner.h"
#include "analysis/compare/pairs.h"

typedef struct {
  Interner stable[SIDE_COUNT]; // See stable_path_append.
  Pairs pairs;
  Buffer scratch;
} Paths;

void paths_free(Paths *paths);
// Gives the path's number among the items of `pairs`.
MUST_CHECK bool paths_add(Paths *paths, Side side, Text path, size_t *number, Error *error);
// Pairs equal paths, and then those with the longest ending that no other shares. If each side has
// just one path, they are a pair whatever their names.
MUST_CHECK bool paths_pair(Paths *paths, Arena *arena, Error *error);
