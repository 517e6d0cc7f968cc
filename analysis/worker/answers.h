// Answers: the cache of a coordinator, which cannot read a whole corpus to name entries by content.
//
// An answer is all that a job's analyses wrote for one unit. Whoever maps the unit makes its key,
// from the arguments and the input as it saw them, and puts the key in the unit's outcome. The
// coordinator files the answers of each shard, and makes the same keys to look them up.
#pragma once

#include "analysis/worker/job.h"

// False if the unit can have no answer. The job's digests must be set.
bool answer_key(const Job *job, const Unit *unit, Digest *key);
// False while a corpus file of the unit is so new that another write might not change its stamp.
bool unit_is_settled(const Unit *unit);

// Writes an answer as the unit's part of a shard.
MUST_CHECK bool answer_replay(Section answer, const Unit *unit, RowWriter *writer, Error *error);
// Files the answer of each unit in the shard that has a key. It fails only if the shard is damaged.
MUST_CHECK bool answers_remember(Section shard, Cache *cache, Error *error);
