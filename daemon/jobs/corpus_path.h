// Paths on the server that a client names.
#pragma once

#include "daemon/options.h"

#include <limits.h>
#include <sys/stat.h>

typedef struct {
  char resolved[PATH_MAX];
  struct stat status;
} CorpusPath;

// Follows every symlink, and refuses what is not then below a corpus root. The refusal does not
// tell whether such a path exists.
MUST_CHECK bool corpus_path_resolve(const char *parameter, const char *given,
                                    const Options *options, CorpusPath *path, Error *error);
