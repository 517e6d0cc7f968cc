// Tells a module's source language, for language_filter.
#pragma once

#include "analysis/read/input.h"

typedef enum { LANGUAGE_UNKNOWN, LANGUAGE_C, LANGUAGE_CPP, LANGUAGE_OTHER } Language;

// From the NUL-separated compiler arguments of a .cmd file.
Language language_of_command(Text arguments);
// From the module itself. A damaged one gives LANGUAGE_UNKNOWN.
Language language_of_module(const Input *module);
