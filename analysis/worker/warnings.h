// A bounded list of distinct warnings.
#pragma once

#include "analysis/base/interner.h"
#include "analysis/base/json.h"

typedef struct {
  Interner kept;
  uint64_t left_out;
} Warnings;

void warnings_free(Warnings *warnings);
// One that is past the bound, or that there is no memory for, is only counted.
void warnings_add(Warnings *warnings, Text warning);
void warnings_add_all(Warnings *warnings, const Warnings *more);
// The last one counts those that were left out. NULL when out of memory.
json_t *warnings_to_json(const Warnings *warnings);
