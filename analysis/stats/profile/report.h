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

// ---- Costs: the counters of bytes_flops, which other tables have too

// clang-format off
#define COST_COLUMNS                                                                               \
  COLUMN("invocations", INTEGER, SUM, "The times that the function was entered"),                  \
  COLUMN("loads", INTEGER, SUM, "The loads that it ran, without those of its callees"),            \
  COLUMN("stores", INTEGER, SUM, "The stores that it ran"),                                        \
  COLUMN("bytes_loaded", INTEGER, SUM, "The bytes of those loads"),                                \
  COLUMN("bytes_stored", INTEGER, SUM, "The bytes of those stores"),                               \
  COLUMN("flops", INTEGER, SUM, "Its floating-point operations, by lane"),                         \
  COLUMN("ops", INTEGER, SUM, "All its operations, by lane"),                                      \
  COLUMN("cond_branches", INTEGER, SUM, "The conditional branches that it ran"),                   \
  COLUMN("calls", INTEGER, SUM, "The calls that it made"),                                         \
  COLUMN("memset_bytes", INTEGER, SUM, "The bytes that it set with memset"),                       \
  COLUMN("memcpy_bytes", INTEGER, SUM, "The bytes that it copied with memcpy and memmove")
#define BYTES_MOVED_COLUMN                                                                         \
  COLUMN("bytes_moved", INTEGER, SUM,                                                              \
         "bytes_loaded + bytes_stored + memset_bytes + memcpy_bytes")
// clang-format on

// COST_COLUMNS, and then BYTES_MOVED_COLUMN.
enum {
  COST_INVOCATIONS,
  COST_LOADS,
  COST_STORES,
  COST_BYTES_LOADED,
  COST_BYTES_STORED,
  COST_FLOPS,
  COST_OPS,
  COST_COND_BRANCHES,
  COST_CALLS,
  COST_MEMSET_BYTES,
  COST_MEMCPY_BYTES,
  COST_BYTES_MOVED,
  COST_COUNT
};

// Adds `count` times the tallies to COST_COUNT cells.
MUST_CHECK bool costs_add(Value *costs, uint64_t count, const uint64_t tallies[IRSTAT_TALLY_COUNT],
                          Error *error);
MUST_CHECK bool costs_merge(Value *costs, const Value *more, Error *error);

// An inclusive figure adds up over profiles, but a rollup that added it would count work twice. So
// it is the first of these in a table's mapped rows, and the second in its result.
#define SUMMED_COLUMN(name, help) COLUMN(name, INTEGER, SUM, help)
#define LARGEST_COLUMN(name, help) COLUMN(name, INTEGER, MAX, help)

// Notes the run's operations, for share_of_run in the finish step.
MUST_CHECK bool tally_operations(Mapping *mapping, const Profile *profile, Error *error);
Value share_of_run(const Finishing *finishing, int64_t ops);

// ---- What a report needs of a profile

// The profile, if each of its modules has details and was instrumented with this track. Any track
// serves for counts, and any but that for data, which needs no details.
MUST_CHECK const Profile *profile_with(Mapping *mapping, IrstatTrack track, Error *error);

// A map step: calls `add` for each module, and maps the groups that this makes.
typedef bool AddModule(Groups *groups, const ProfileModule *module, Error *error);
MUST_CHECK bool map_modules(Mapping *mapping, IrstatTrack track, Schema columns, AddModule *add,
                            Error *error);
// Merges the mapped rows, and gives them with the largest in that column first.
MUST_CHECK bool finish_descending(Finishing *finishing, size_t column, Error *error);
// Gives the text as one line of a file, whatever line breaks names have put in it, and empties it.
void finish_line(Finishing *finishing, Buffer *line);

// ---- Data structures

// clang-format off
#define STRUCTURE_COLUMNS                                                                          \
  COLUMN("origin", SYMBOL, KEY, "The allocator, or global, stack or unknown"),                     \
  COLUMN("variable", SYMBOL, KEY, "The name of a global or stack variable"),                       \
  COLUMN_AS(IDENTITY, FUNCTION, "function", SYMBOL, KEY,                                           \
            "The function that allocates, declares or accesses it"),                               \
  COLUMN_AS(IDENTITY, FILE, "file", TEXT, KEY, "The source file of that place"),                   \
  COLUMN_AS(POSITION, LINE, "line", INTEGER, KEY, "The line of that place")
// clang-format on
enum { STRUCTURE_COLUMN_COUNT = 5 };
void values_of_structure(const ProfileStructure *structure, Value *values);
