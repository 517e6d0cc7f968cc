// Confines a worker, in case an input takes it over. docs/security.md says what that leaves open.
#pragma once

#include "analysis/base/error.h"

typedef struct {
  bool files;      // Only the granted folders can be opened.
  bool truncation; // Nor can a file outside them be emptied.
  bool signals;    // Only the process itself and its children can be signalled.
} LandlockCover;

// `grants` is a list that ends in NULL, of "--read" or "--write" and then a folder. It cannot be
// undone, and children inherit it. `cover` tells how much of Landlock this kernel has.
MUST_CHECK bool sandbox_enter(char *const *grants, LandlockCover *cover, Error *error);
