// What the reports on call paths share.
#pragma once

#include "analysis/stats/profile/report.h"

#define FRAME_SEPARATOR TEXT(";")
#define CUT_FRAME TEXT("(callers not kept)")

typedef struct {
  Value own[COST_COUNT];
  Value inclusive[COST_COUNT];
} PathCosts;

// One for each of the profile's paths, in the mapping's arena. It warns of paths that were cut.
MUST_CHECK const PathCosts *path_costs(Mapping *mapping, const Profile *profile, Error *error);
void warn_of_cut_paths(Mapping *mapping, const Profile *profile);
