// An SQLite VFS whose only files are nameless scratch files, for sorts that outgrow memory.
// SQLite's own choice of a temporary directory is one for the whole process, and it maps those
// files.
#pragma once

#include "analysis/base/arena.h"

// Returns the name of a VFS that lasts as long as the arena. Its failures are put in `*sticky`.
MUST_CHECK const char *query_spill_register(const char *directory, Error *sticky, Arena *arena,
                                            Error *error);
