// Asks LLVM about a target triple, which the C API cannot do.
#pragma once

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

// True even where LLVM has no back end for it, as for spir64.
bool triple_has_known_architecture(const char *triple);

#ifdef __cplusplus
}
#endif
