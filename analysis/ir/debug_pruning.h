// Cuts off the debug information that no pass reads.
//
// Printing a function walks all the metadata that it reaches, which through the members of one C++
// class is most of the module's. Variables, locations and the sizes of types stay.
#pragma once

#include "analysis/base/error.h"

#include <llvm-c/Types.h>

MUST_CHECK bool debug_prune(LLVMModuleRef module, Error *error);
