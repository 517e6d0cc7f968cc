// Readable names for symbols: C++ through LLVM's demanglers, and Rust and D through libiberty's,
// which read more of them.
#pragma once

#include "analysis/base/buffer.h"

// Appends the readable name, or the symbol itself if it is not mangled. Rust's hashes are left out.
// A suffix that LLVM added, such as ".cold" or ".llvm.123", follows in brackets.
void demangle_append(Buffer *out, Text symbol);
// The same with no suffix, and for C++ with no return type or parameters: "n::twice<int>".
void demangle_append_path(Buffer *out, Text symbol);
bool is_rust_symbol(Text symbol);
bool is_d_symbol(Text symbol);

// As demangle_append, but as the first release spelled it, which programs may hold: "a<b<int> >"
// and
// "{lambda()#1}" for LLVM's "a<b<int>>" and "'lambda'()", and no Microsoft or D names.
void demangle_append_former(Buffer *out, Text symbol);

// Every way in which a user may name a function, from the symbol itself on.
typedef void Speller(Buffer *out, Text symbol);
enum { SPELLER_COUNT = 5 };
extern Speller *const spellers[SPELLER_COUNT];

// The template or generic that a function is an instance of.

// Appends the readable name less its type arguments, parameters, return type and ABI tags:
// "std::vector::push_back", "<g::A as g::Size>::size". A name that is not mangled stays as it is.
void generic_name_append(Buffer *out, Text symbol);
// The last part of that name, "push_back", which is all that -gline-tables-only keeps of an inlined
// function. It also takes such a part with its type arguments.
void last_name_append(Buffer *out, Text symbol);
