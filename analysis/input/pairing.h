// Pairs bitstream remark files with the Mach-O objects that hold their strings.
//
// An object's __remarks section records the path that the compiler wrote the remarks to. That path
// is only ever compared with the names of the job's inputs.
#pragma once

#include "analysis/input/walk.h"

// Keeps copies of all that the pointer refers to.
MUST_CHECK bool pairing_note(Walk *walk, RemarkPointer pointer, Error *error);
// Gives units their companions, once the walk is done and before repeated names are numbered.
MUST_CHECK bool pairing_finish(Walk *walk, Error *error);
