// The cache of a coordinator, which cannot read a whole corpus to name entries by content.
//
// An entry is all that a job's analyses wrote for one unit. Whoever maps the unit makes its key,
// from the arguments and the input as it saw them, and puts the key in the unit's outcome. The
// coordinator stores the entries of each shard, and makes the same keys to look them up.
#pragma once

#include "analysis/worker/job.h"

// False if the unit can have no entry. The job's digests must be set.
bool coordinator_cache_key(const Job *job, const Unit *unit, Digest *key);
// False while a corpus file of the unit is so new that another write might not change its stamp.
bool unit_is_settled(const Unit *unit);

// Writes an entry as the unit's part of a shard.
MUST_CHECK bool coordinator_cache_replay(Section rows, const Unit *unit, RowWriter *writer,
                                         Error *error);
// Stores the entry of each unit in the shard that has a key. It fails only if the shard is damaged.
MUST_CHECK bool coordinator_cache_add(Section shard, Cache *cache, Error *error);
