// Walks a corpus on disk, and divides it into projects.
#pragma once

#include "analysis/input/walk.h"

MUST_CHECK bool list_corpus(Walk *walk, Error *error);
// Whether the project passes project_filter. One that does not is counted.
bool project_is_asked_for(Walk *walk, const char *project);
