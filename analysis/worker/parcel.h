// A parcel: a shard in a form that another machine can map.
//
//   parcel = "IRSTPRCL" version:u32 0:u32 job-offset:u64 units-offset:u64 check:u64
//            bytes...  job  units
//
// `units` is a row file, as in a plan. `job` is JSON, and is here because its arguments may be too
// large for one message. The check is the XXH3 of `bytes` and `job`. An extent whose path is
// IN_PARCEL lies in `bytes`. Any other is of a corpus file.
#pragma once

#include "analysis/base/json.h"
#include "analysis/input/listing.h"
#include "analysis/table/row_file.h"

#define IN_PARCEL ""

typedef struct {
  int file; // Borrowed.
  uint64_t bytes_size;
  Interner carried; // The extents so far, since the modules of one stream share theirs.
  ARRAY(uint64_t) offsets;
} ParcelWriter;

void parcel_writer_free(ParcelWriter *writer);
// Adds the bytes, and says where they are.
MUST_CHECK bool parcel_add(ParcelWriter *writer, Text bytes, Extent *extent, Error *error);
// Copies the extent's bytes into the parcel, and makes it name the copy.
MUST_CHECK bool parcel_carry(ParcelWriter *writer, Extent *extent, Error *error);
// Adds the job, the units and the header, and gives the parcel's size.
MUST_CHECK bool parcel_seal(ParcelWriter *writer, const json_t *job, const Unit *units,
                            size_t count, uint64_t *size, Error *error);

typedef struct {
  const char *path; // NULL where the task has no parcel.
  json_t *job;      // The caller releases it.
  Section units;
  const char *const *corpus_roots;
  size_t corpus_root_count;
} Parcel;

// Opens and checks the task's "parcel", until the arena is freed, and locates the job's arguments.
MUST_CHECK bool parcel_open(const json_t *task, Arena *arena, Parcel *parcel, Error *error);
// Gives the unit's extents their paths on this machine. One outside the roots is an error.
MUST_CHECK bool parcel_locate_unit(const Parcel *parcel, Unit *unit, Arena *arena, Error *error);
