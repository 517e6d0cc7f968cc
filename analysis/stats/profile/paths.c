#include "analysis/stats/profile/paths.h"

void warn_of_cut_paths(Mapping *mapping, const Profile *profile) {
  for (size_t i = 0; i < profile->paths.count; i++) {
    if (profile->paths.items[i]->caller.is_cut) {
      map_warning(mapping,
                  "some call paths were deeper than %d functions, or came when the runtime had no "
                  "room for more, so they start at %s",
                  IRSTAT_DEEPEST_PATH, CUT_FRAME.data);
      return;
    }
  }
}

const PathCosts *path_costs(Mapping *mapping, const Profile *profile, Error *error) {
  PathCosts *costs = ARENA_NEW(mapping->arena, PathCosts, profile->paths.count, error);
  for (size_t i = profile->paths.count; costs && i-- > 0;) {
    const ProfilePath *path = profile->paths.items[i];
    for (size_t j = 0; j < path->values.count; j++)
      if (!costs_add(costs[i].own, path->values.items[j].value,
                     path->values.items[j].counter->tallies, error))
        return NULL;
    if (!costs_merge(costs[i].inclusive, costs[i].own, error) ||
        (path->caller.path &&
         !costs_merge(costs[path->caller.path->index].inclusive, costs[i].inclusive, error)))
      return NULL;
  }
  warn_of_cut_paths(mapping, profile);
  return costs;
}
