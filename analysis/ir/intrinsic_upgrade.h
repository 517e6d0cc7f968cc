// Asks LLVM whether its reader would upgrade an intrinsic, which the C API cannot do.
#pragma once

#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Whether the name and the function type are those of one of LLVM's intrinsics, whose calls its
// reader leaves as they are, or only renames. If so, `literals` gets a bit for each of the first 64
// arguments that must be a literal.
bool intrinsic_is_current(LLVMTypeRef type, const char *name, size_t name_size, uint64_t *literals);

#ifdef __cplusplus
}
#endif
