// The tables of a job that has ended.
#pragma once

#include "daemon/options.h"
#include "daemon/store/files.h"
#include "daemon/store/record.h"
#include "daemon/store/shape_stream.h"

// The outcome's entry for one type, if there is a table to serve. A partial result is
// ERROR_PARTIAL_RESULT unless `allow_partial` is set, and a failed one gives its cause.
MUST_CHECK const json_t *result_find(const JobRecord *job, Text type, bool allow_partial,
                                     Error *error);

// These block, and the arena closes what they open.
MUST_CHECK bool result_open(const JobRecord *job, const json_t *result, Arena *arena,
                            TableSource *source, Error *error);
MUST_CHECK bool result_open_errors(const JobRecord *job, Arena *arena, TableSource *source,
                                   Error *error);
// Replaces a table that one of those opened with a copy that has readable names. A worker makes it.
MUST_CHECK bool result_demangle(const JobRecord *job, const Options *options, Arena *arena,
                                TableSource *source, Error *error);
// The same, for the sake of `shape`. Where it can, it demangles only the page, and then leaves in
// `shape` what is still to be done.
MUST_CHECK bool result_demangle_page(const JobRecord *job, const Options *options, Arena *arena,
                                     TableSource *source, Shape *shape, Error *error);
// As result_demangle, for a table in any file of the store.
MUST_CHECK bool table_demangle(JobId job, Place place, const Options *options, Arena *arena,
                               TableSource *source, Error *error);
