// Writes the result of a finish step as a tar.
#pragma once

#include "analysis/stats/finishing.h"

typedef struct archive Tar;

void tar_free(Tar **tar);
// `name` is the result's. The caller frees `*tar`, whatever this returns.
MUST_CHECK bool tar_start(Finishing *finishing, const char *name, Tar **tar, Error *error);
MUST_CHECK bool tar_add(Tar *tar, const char *path, Text bytes, Error *error);
MUST_CHECK bool tar_end(Tar *tar, Error *error);
