// What the reports on profiles share.
#pragma once

#include "analysis/read/profile.h"
#include "analysis/stats/analysis.h"

#define READS_PROFILES KIND_BIT(KIND_PROFILE)
enum { COST_OF_READING_PROFILES = 10 };

// The input's profile, read once for all the reports of a job.
MUST_CHECK const Profile *shared_profile(Mapping *mapping, Error *error);

// Sets `product` to count * each. `column` is for the error, if that does not fit.
MUST_CHECK bool value_of_product(uint64_t count, uint64_t each, const Column *column,
                                 Value *product, Error *error);

// Fills three columns: function, file and line. What is unknown is null.
void values_of_location(ProfileLocation place, Value *values);

typedef bool AddCounter(Groups *groups, const ProfileModule *module, const ProfileCounter *counter,
                        Error *error);
// A map step: calls `add` for each counter that is not 0, and maps the groups that this makes.
MUST_CHECK bool map_counters(Mapping *mapping, Schema columns, AddCounter *add, Error *error);
