// The template or generic that a function is an instance of.
#pragma once

#include "analysis/base/buffer.h"

// Appends the readable name less its type arguments, parameters, return type and ABI tags:
// "std::vector::push_back", "<g::A as g::Size>::size". A name that is not mangled stays as it is.
void generic_name_append(Buffer *out, Text symbol);
