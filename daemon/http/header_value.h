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

typedef struct {
  double quality; // It is 0 if the list does not accept the name.
  int exactness;  // It is 2 for the name itself, 1 for "text/*", and 0 for "*/*" or "*".
  size_t position;
} HeaderQuality;

// What a list such as Accept or Accept-Encoding says of a name, in its most exact entry for it.
// The list may be NULL.
HeaderQuality header_quality(const char *list, const char *name);
