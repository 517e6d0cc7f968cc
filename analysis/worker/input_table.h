// The table of every file that a job met. The plan task writes it as if each input would succeed,
// and the finish task copies it with what came of them.
#pragma once

#include "analysis/input/listing.h"
#include "analysis/worker/shard.h"

void input_table_plan(RowWriter *writer, const Listing *listing);
// `shards` is NULL if no input failed.
MUST_CHECK bool input_table_finish(RowWriter *writer, Section planned, const Shards *shards,
                                   uint64_t *rows, Error *error);
