// LLVM's demanglers, which its C API lacks. Each gives a string from malloc, or NULL for a symbol
// that it cannot read.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// Without `whole`, a function's name has no return type or parameters. A name that could be
// longer than `most` bytes is not made.
char *llvm_demangle_itanium(const char *symbol, bool whole, size_t most);
// Without `whole`, a function's name has its parameters and nothing else around it.
char *llvm_demangle_microsoft(const char *symbol, bool whole);

#ifdef __cplusplus
}
#endif
