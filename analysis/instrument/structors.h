// A module's constructors and destructors.
#pragma once

#include "analysis/base/error.h"

#include <llvm-c/Types.h>

typedef enum { CONSTRUCTORS, DESTRUCTORS } Structors;

MUST_CHECK bool structors_add(LLVMModuleRef module, Structors which, LLVMValueRef function,
                              unsigned priority, Error *error);

// The C API's code generator puts them in .ctors and .dtors, which lld does not run. For an ELF
// target, this puts them in .init_array and .fini_array beforehand.
MUST_CHECK bool structors_place(LLVMModuleRef module, Error *error);
