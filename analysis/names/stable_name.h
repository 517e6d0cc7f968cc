// Names less the parts that change from build to build while the code does not.
#pragma once

#include "analysis/base/buffer.h"

// Without Rust's hashes, and without suffixes such as ".llvm.123", ".__uniq.123" and ".7". One that
// marks a different piece of code, such as ".cold", stays.
void stable_symbol_append(Buffer *out, Text symbol);
// The same, and for C++ without the parameters and the return type. Template arguments stay.
void stable_symbol_append_bare(Buffer *out, Text symbol);
// The same without the number that tells a function's lambdas, closures or outlined regions apart.
void stable_family_append(Buffer *out, Text symbol);
// A quick test, which is false only for a symbol that has no such number.
bool symbol_is_numbered(Text symbol);
// A sentence, with each symbol in it as stable_symbol_append gives it, and without the lines and
// columns of positions such as "a.c:19:12".
void stable_prose_append(Buffer *out, Text prose);
// With forward slashes, and without rustc's hashes and the numbers of codegen and ThinLTO units.
void stable_path_append(Buffer *out, Text path);
