// The result of an analysis that gives a file for each input: that file, or a tar of several.
#pragma once

#include "analysis/stats/finishing.h"

typedef struct {
  const char *media_type; // Of one file.
  const char *extension;  // With its dot. It replaces that of the input's name.
  const char *tar_name;
} Bundle;

// For a finish step whose map step gave each input's file with map_bytes.
MUST_CHECK bool bundle_finish(Finishing *finishing, Bundle bundle, Error *error);
