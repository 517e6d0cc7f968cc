// The direct reader: it takes a module's census straight from the bitstream, and builds no IR.
//
// Its counts are those of the module as the linked LLVM would have it after reading, upgrades and
// folding included. Wherever it cannot be sure of that, it fails, and the caller asks LLVM.
#pragma once

#include "analysis/census/module_census.h"
#include "analysis/read/input.h"

// Safe on any bytes. The result lasts as long as both the input and the arena. An error only says
// what the reader was unsure of: the module may well be valid.
MUST_CHECK ModuleCensus *direct_module_census(const Input *input, Arena *arena, Error *error);
