// Users' regular expressions: PCRE2, unanchored, with a bound on the work of one match.
#pragma once

#include "analysis/base/arena.h"

typedef struct Pattern Pattern;

// A mistake is ERROR_BAD_PARAMETER, with its offset. A pattern serves one thread at a time.
MUST_CHECK Pattern *pattern_compile(Arena *arena, Text source, Error *error);
MUST_CHECK bool pattern_match(const Pattern *pattern, Text subject, bool *matched, Error *error);
