// Reads header values of the form `word; name=value; name="quoted value"`.
#pragma once

#include "analysis/base/arena.h"

// Ignores case, and spaces around `text`.
bool header_word_is(Text text, const char *word);
// What comes before the parameters.
Text header_main_word(Text header);
// A parameter without its quotes, in the arena. `value->data` is NULL if there is none.
MUST_CHECK bool header_parameter(Text header, const char *name, Arena *arena, Text *value,
                                 Error *error);
