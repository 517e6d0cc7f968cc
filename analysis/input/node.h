// Opens the files and directories of a corpus without leaving its roots.
//
// Every open takes one name in an open directory and follows no link, so nothing can be swapped
// between a check and the open. A link is resolved, checked, and then opened in the same way.
#pragma once

#include "analysis/input/walk.h"

typedef struct {
  Source source; // Its file stays open as long as the arena lives.
  bool is_directory;
  bool is_linked; // It was reached through a symlink.
} Node;

// `type` is the d_type of the directory entry, or DT_UNKNOWN. The errors that are the corpus's own:
// ERROR_OUTSIDE_ROOTS for a link that is not followed, ERROR_WRONG_KIND for a FIFO, socket or
// device, and ERROR_MISSING_INPUT.
MUST_CHECK bool node_open(Walk *walk, const Node *directory, const char *name, unsigned char type,
                          Arena *arena, Node *node, Error *error);
// The same for a path of several names.
MUST_CHECK bool node_open_below(Walk *walk, const Node *directory, const char *path, Arena *arena,
                                Node *node, Error *error);
// The path is absolute, and has no link in it.
MUST_CHECK bool node_open_resolved(Walk *walk, const char *path, Arena *arena, Node *node,
                                   Error *error);
