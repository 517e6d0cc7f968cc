// The tables of a job that has ended.
#pragma once

#include "analysis/table/table_stream.h"
#include "daemon/store/record.h"

// Replaces the record of a job that lacks the type with that of the newest job that has joined it
// and has the type, if there is one.
MUST_CHECK bool result_follow_join(JobRecord *job, Text type, Error *error);
// Whether a job that has joined another is the one to give this result, unless a newer one is.
bool result_is_joined(const JobRecord *joined, const char *type);
// Fails if the job is still to end, or has failed as a whole.
MUST_CHECK bool result_check_ended(const JobRecord *job, Error *error);
// The outcome's entry for one type, if there is a table to serve. A partial result is
// ERROR_PARTIAL_RESULT unless `allow_partial` is set, and a failed one gives its cause.
MUST_CHECK const JobResult *result_find(const JobRecord *job, Text type, bool allow_partial,
                                        Error *error);

// These block, and the arena closes what they open.
MUST_CHECK bool result_open(const JobRecord *job, const JobResult *result, Arena *arena,
                            TableSource *source, Error *error);
MUST_CHECK bool result_open_errors(const JobRecord *job, Arena *arena, TableSource *source,
                                   Error *error);
// The table of every file that the job met.
MUST_CHECK bool result_open_inputs(const JobRecord *job, Arena *arena, TableSource *source,
                                   Error *error);
