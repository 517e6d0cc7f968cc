// The census of each function that a module defines, whichever reader took it.
#pragma once

#include "analysis/census/census.h"

typedef struct {
  // A function with no name goes by its number in llvm-dis's output: "@0".
  Text name;
  Census census;
} CountedFunction;

typedef struct {
  CountedFunction *functions; // In the module's order.
  size_t count;
  size_t capacity;
  // The global that each call, invoke and callbr names, but for intrinsics, in the same order.
  ARRAY(const Symbol *) callees;
} ModuleCensus;

// Has room for `capacity` functions, and lives as long as the arena.
MUST_CHECK ModuleCensus *module_census_new(size_t capacity, Arena *arena, Error *error);
// Counts the next function. The name and the body's symbols must last as long as the census.
MUST_CHECK bool module_census_add(ModuleCensus *module, Text name, const Body *body, Error *error);
