// Tells counts files from the other files of numbers in a tree, such as a PID or test data.
#pragma once

#include "analysis/input/walk.h"

// Lists a file that may be a counts file.
MUST_CHECK bool list_number_file(Walk *walk, const Place *place, const Source *source,
                                 Error *error);
// Drops the malformed ones that are likely to be something else. The units must still be unsorted.
MUST_CHECK bool number_files_finish(Walk *walk, Error *error);
