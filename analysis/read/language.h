// Tells a module's source language, as a lower-case word such as c, cpp or rust. It is empty where
// nothing tells.
#pragma once

#include "analysis/read/bitstream.h"
#include "analysis/read/input.h"

// What a module's first records, or lines, say of it. On failure `identity` holds what came before
// the damage.
MUST_CHECK bool module_identify(const Input *module, Arena *arena, ModuleIdentity *identity,
                                Error *error);

// The word for a language that a dataset or a compiler's -x spells in its own way.
Text language_named(Text name);
// From the NUL-separated compiler arguments of a .cmd file.
Text language_of_command(Text arguments);
Text language_of_identity(const ModuleIdentity *identity);
