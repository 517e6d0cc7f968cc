// A packed shard is a shard in a form that another machine can map.
//
//   packed = "IRSTPRCL" version:u32 0:u32 job-offset:u64 units-offset:u64 check:u64
//            bytes...  job  units
//
// `units` is a row file, as in a plan. `job` is JSON, and is here because its arguments may be too
// large for one message. The check is the XXH3 of `bytes` and `job`. An extent whose path is
// IN_PACKED_SHARD lies in `bytes`. Any other is of a corpus file.
#pragma once

#include "analysis/base/json.h"
#include "analysis/input/listing.h"
#include "analysis/table/row_file.h"

typedef struct {
  const char *path; // NULL where the task has no packed shard.
  json_t *job;      // The caller releases it.
  Section units;
  const char *const *corpus_roots;
  size_t corpus_root_count;
} PackedShard;

// Opens and checks the task's "packed_shard", until the arena is freed, and locates the job's
// arguments.
MUST_CHECK bool packed_shard_open(const json_t *task, Arena *arena, PackedShard *packed,
                                  Error *error);
// Gives the unit's extents their paths on this machine. One outside the roots is an error.
MUST_CHECK bool packed_shard_locate_unit(const PackedShard *packed, Unit *unit, Arena *arena,
                                         Error *error);
