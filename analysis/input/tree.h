// Walks a corpus on disk, and divides it into projects.
#pragma once

#include "analysis/input/walk.h"

MUST_CHECK bool list_corpus(Walk *walk, Error *error);
// Whether the project passes project_filter.
bool project_is_asked_for(const ListingRequest *request, const char *project);
