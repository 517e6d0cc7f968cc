// Readable names for C++ and Rust symbols, through libiberty.
#pragma once

#include "analysis/base/buffer.h"

// Appends the readable name, or the symbol itself if it is not mangled. Rust's hashes are left out.
// A suffix that LLVM added, such as ".cold" or ".llvm.123", follows in brackets.
void demangle_append(Buffer *out, Text symbol);
// The same with no suffix, and for C++ with no return type or parameters: "n::twice<int>".
void demangle_append_path(Buffer *out, Text symbol);
bool is_rust_symbol(Text symbol);
