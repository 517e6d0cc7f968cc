// The source files that a job's remarks name. A worker bundles them once, and the cache keeps that.
#pragma once

#include "daemon/options.h"
#include "daemon/store/record.h"
#include "daemon/store/shape_stream.h"

// These block, and the arena closes what they open.
MUST_CHECK bool sources_open(const JobRecord *job, const Options *options, Arena *arena,
                             TableSource *table, Error *error);
MUST_CHECK bool sources_read(const JobRecord *job, const Options *options, Text path, Arena *arena,
                             Text *text, Error *error);
