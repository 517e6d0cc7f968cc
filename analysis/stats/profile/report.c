#include "analysis/stats/profile/report.h"

static void *make_profile(Mapping *mapping, UNUSED const char *variant, Arena *arena,
                          Error *error) {
  Profile *profile = ARENA_NEW(arena, Profile, 1, error);
  return profile && profile_read(mapping->input->stream, arena, profile, error) ? profile : NULL;
}

const Profile *shared_profile(Mapping *mapping, Error *error) {
  static const Shared shared = {"reading the profile", make_profile};
  return map_shared(mapping, &shared, "", error);
}

bool value_of_product(uint64_t count, uint64_t each, const Column *column, Value *product,
                      Error *error) {
  *product = value_integer(0);
  return !__builtin_mul_overflow(count, each, &product->integer) ||
         FAIL(error, ERROR_OVERFLOW, "'%s' does not fit in a signed 64-bit integer", column->name);
}

void values_of_location(ProfileLocation place, Value *values) {
  values[0] = place.function.size ? value_text(place.function) : value_null();
  values[1] = place.file.size ? value_text(place.file) : value_null();
  values[2] = place.line ? value_integer(place.line) : value_null();
}

bool map_counters(Mapping *mapping, Schema columns, AddCounter *add, Error *error) {
  const Profile *profile = shared_profile(mapping, error);
  if (!profile)
    return false;
  SCOPED(groups_free) Groups groups = {.schema = columns};
  for (size_t m = 0; m < profile->count; m++) {
    const ProfileModule *module = &profile->items[m];
    for (size_t i = 0; i < module->counters.count; i++) {
      const ProfileCounter *counter = &module->counters.items[i];
      if (counter->value > 0 && !add(&groups, module, counter, error))
        return FAIL_WITHIN(error, "%.*s",
                           TEXT_ARGS(module->functions.items[counter->function].function));
    }
  }
  map_groups(mapping, &groups);
  return true;
}
