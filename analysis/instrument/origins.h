// Where things stand in the source, by the module's debug info. The texts live as long as the
// module, and what the debug info does not say is empty or 0.
#pragma once

#include "analysis/base/interner.h"
#include "analysis/ir/definitions.h"

typedef struct {
  Text variable;
  Text function; // A symbol, so mangled.
  Text file;     // As the compiler was given it.
  unsigned line;
} SourceLocation;

SourceLocation location_of_function(Definition definition);
// `holder` is the function that it stands in. For inlined code, the function, file and line are
// those of the innermost frame outside the standard libraries: the user's call of malloc, or of
// push_back. If every frame is a library's, they are those of the outermost.
SourceLocation location_of_instruction(LLVMValueRef instruction, Definition holder);

// A frame is a DILocation: one of the places, inlined into each other, where an instruction stands.
SourceLocation location_of_frame(LLVMMetadataRef location, Definition holder);
bool is_library_frame(LLVMMetadataRef location);
// Line tables alone have no types.
typedef enum { RETURNS_UNKNOWN, RETURNS_POINTER, RETURNS_OTHER } Returned;
Returned frame_returns(LLVMMetadataRef location, LLVMContextRef context);

// Without debug info the variable is the symbol, unless that is private, as a literal's is.
// A static local has a function.
SourceLocation location_of_global(LLVMValueRef global);

// The source variables of a module's allocas.
typedef struct {
  Interner allocas;
  ARRAY(LLVMMetadataRef) variables;
} Locals;

void locals_free(Locals *locals);
// Call it before changing the module.
MUST_CHECK bool locals_find(LLVMModuleRef module, Locals *locals, Error *error);
// An alloca with no variable has its own place if it has one, else its function's.
SourceLocation location_of_alloca(const Locals *locals, LLVMValueRef alloca, Definition holder);
