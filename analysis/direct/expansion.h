// Turns the constant expressions that LLVM no longer has into instructions, as its reader does.
#pragma once

#include "analysis/direct/reader.h"

// Adds the instructions for all the `expansions`, and empties that list.
void expand_operands(Reader *reader);
// Gives each edge of the `edge_expansions` a block with their instructions. The body is finished,
// and is so again afterwards.
void expand_on_edges(Reader *reader);
