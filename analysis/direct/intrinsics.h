// Finds out what LLVM's reader would do to the calls of a function.
#pragma once

#include "analysis/direct/reader.h"

// Sets `calls` and `literal_arguments`. An upgrade that this reader cannot follow is a doubt.
void intrinsic_classify(Reader *reader, Global *function);
