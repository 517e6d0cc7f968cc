// Paths that are not the user's own code: system headers, standard libraries, cargo's downloads.
#pragma once

#include "analysis/base/pattern.h"

MUST_CHECK const Pattern *foreign_paths_compile(Arena *arena, Error *error);
