// Which passes of a pipeline change a function, as -print-changed tells it.
#pragma once

#include "analysis/ir/isolation.h"

// An IsolatedWork whose context is the pipeline. The output has a line with each pass instance's
// name, in the order of first runs, then an empty line, and then a '0' or '1' for each.
MUST_CHECK bool changes_list(const Isolated *isolated, const void *pipeline, Buffer *output,
                             Error *error);
