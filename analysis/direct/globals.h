// The module's variables, functions, aliases and ifuncs.
#pragma once

#include "analysis/direct/reader.h"

// Reads the current record, and adds the global to the reader's globals and values.
void global_read(Reader *reader, GlobalKind kind);
// Call it once the module's constants are in. It checks what the globals are set to, and counts the
// references of those that have no body.
void globals_resolve(Reader *reader);
