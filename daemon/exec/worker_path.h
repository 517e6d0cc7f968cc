// Finds the worker's program, in the build tree and wherever `make install` has put it.
#pragma once

#include "analysis/base/error.h"

#include <limits.h>

// Makefile.am writes these: the worker's folder as configured, and the way there from the daemon's.
extern const char worker_folder[];
extern const char worker_folder_from_daemon[];

MUST_CHECK bool worker_path_find(char path[static PATH_MAX], Error *error);
