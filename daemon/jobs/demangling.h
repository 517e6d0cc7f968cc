// Copies of tables with readable names. A worker makes them, so all of these block.
#pragma once

#include "daemon/options.h"
#include "daemon/store/files.h"
#include "daemon/store/shape_stream.h"

// Replaces a table from result_open or result_open_errors with its copy, which the arena closes.
MUST_CHECK bool result_demangle(const JobRecord *job, const Options *options, Arena *arena,
                                TableSource *source, Error *error);
// The same, for the sake of `shape`. Where it can, it demangles only the page, and then leaves in
// `shape` what is still to be done.
MUST_CHECK bool result_demangle_page(const JobRecord *job, const Options *options, Arena *arena,
                                     TableSource *source, Shape *shape, Error *error);
// As result_demangle, for a table in any file of the store.
MUST_CHECK bool table_demangle(JobId job, StoreFolder folder, const Options *options, Arena *arena,
                               TableSource *source, Error *error);
