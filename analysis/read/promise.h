// What a file's name says that it holds. It counts only when the content is of no known kind.
#pragma once

#include "analysis/read/input.h"

#define ANY_KIND (KIND_BIT(KIND_COUNT) - 1)
#define IN_OBJECTS (KIND_BIT(KIND_BITCODE) | KIND_BIT(KIND_OBJECT))

typedef struct {
  const char *endings; // Separated by spaces.
  const char *meaning;
  InputKinds kinds;
  bool is_shared; // Other tools use the ending too, so it proves no damage.
} Promise;

// NULL if the name promises none of the wanted kinds.
const Promise *promise_of(Text path, InputKinds wanted);
